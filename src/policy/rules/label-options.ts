import { labelFault, type Violation } from '../api.js';

export function checkLabels(option: string, labels: Readonly<Record<string, string>> = {}): Violation[] {
  return Object.entries(labels).flatMap(([key, value]) => {
    const fault = labelFault(key, [value]);
    return fault ? [{ location: [option, key], message: `is refused: ${fault}` }] : [];
  });
}
