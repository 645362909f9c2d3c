export type Labels = Readonly<Record<string, string>>;

const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const DNS_PART = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;

export function isDnsName(name: string): boolean {
  return name.length <= 253 && name.split('.').every((part) => DNS_PART.test(part));
}

/** Whether a text is valid as the key of a label, an annotation or a toleration. */
export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || isDnsName(key.slice(0, slash)));
}

export function labelFault(key: string, values: readonly string[]): string | undefined {
  if (!isLabelKey(key)) return `"${key}" is not a valid label key`;
  const invalid = values.find((value) => value !== '' && !NAME.test(value));
  return invalid && `"${invalid}" is not a valid label value (up to 63 letters, digits, "-", "_" and ".")`;
}
