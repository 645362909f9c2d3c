/** A fault in one export. Its message never quotes the text, which may hold a password. */
export class ExportError extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

export const EXPORT_COMMAND = 'kubectl get statefulsets,pods,pvc,pv,namespaces -A -o json';

export function countLines(text: string, end = text.length): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}
