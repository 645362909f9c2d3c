const QUANTITY = /^([+-]?)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const DECIMAL_POWERS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_PREFIXES = 'KMGTPE';

/** A quantity in billionths, exactly. Like the API server, it rounds anything finer away from zero. */
function toNanos(quantity: unknown): bigint | undefined {
  const [, sign, whole = '', fraction = '', binary, decimal, exponent] = QUANTITY.exec(String(quantity)) ?? [];
  if (whole + fraction === '') return undefined;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? BINARY_PREFIXES.indexOf(binary) + 1 : 0);
  const power = 9 - fraction.length + (DECIMAL_POWERS[decimal ?? ''] ?? Number(exponent ?? 0));
  const scale = 10n ** BigInt(Math.abs(power));
  const nanos = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === '-' ? -nanos : nanos;
}

/** `10Gi` in bytes, `250m` in cores. Undefined if it is no quantity. */
export function parseQuantity(quantity: unknown): number | undefined {
  const nanos = toNanos(quantity);
  return nanos === undefined ? undefined : Number(`${nanos}e-9`);
}

/** Whether two quantities are the same amount. The API server respells them: it stores `1000m` as `1`. */
export function sameQuantity(a: unknown, b: unknown): boolean {
  const nanos = toNanos(a);
  return nanos !== undefined && nanos === toNanos(b);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BINARY_PREFIXES.length);
  return power === 0 ? `${bytes} B` : `${Number((bytes / 1024 ** power).toFixed(1))} ${BINARY_PREFIXES[power - 1]}iB`;
}
