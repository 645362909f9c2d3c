const MIB = 2 ** 20;

export const LIMITS = {
  /** Of one file, after decompression. Kubernetes' largest cluster comes to about 2 GiB as indented JSON. */
  bytes: 8192 * MIB,
  /** YAML is read as one string, and V8 has none longer. */
  yamlBytes: 500 * MIB,
  /** etcd stores no object over 1.5 MiB. */
  objectBytes: 64 * MIB,
  /** Indented exports of near-identical pods shrink about a hundredfold; a file of zeros a thousandfold. */
  compression: 500,
  /** Below this no compression is suspect. */
  harmlessBytes: 64 * MIB,
};

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
