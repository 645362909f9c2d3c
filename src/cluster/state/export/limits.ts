const MIB = 2 ** 20;

export const LIMITS = {
  /** The size of one file after decompression. Kubernetes' largest cluster comes to about 2 GiB as indented JSON. */
  bytes: 8192 * MIB,
  /** YAML is read as one string, and V8 allows none that is much longer. */
  yamlBytes: 500 * MIB,
  /** The size of one object. This is generous: etcd stores no object over 1.5 MiB. */
  objectBytes: 64 * MIB,
  /** The highest compression ratio. Exports of similar pods shrink about a hundredfold, a gzip bomb a thousandfold. */
  compression: 500,
  /** Up to this size, a file may have any compression ratio. */
  harmlessBytes: 64 * MIB,
};

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
