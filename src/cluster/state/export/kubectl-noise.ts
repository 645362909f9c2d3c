import { countLines, EXPORT_COMMAND, ExportError } from './export-error.js';

/** A line that kubectl writes to standard error, and that `2>&1` has put among the data. */
export const WARNING_LINE = /^\ufeff?((\p{Cc}\[[\d;]+m)?Warning:[ \p{Cc}]|[IWE]\d{4} \d\d:\d\d:\d\d\.\d+ ).*/gmu;

/** On standard output, `kubectl cluster-info dump` prints the logs of containers between its lists. */
export const LOG_START = '==== START logs for container ';
export const LOG_END = /==== END logs for container \S+ of pod \S+ ====\r?\n/;

/** Replaces each container log with as many blank lines, so that errors keep their line numbers. */
export function withoutLogs(text: string): string {
  return text
    .split(LOG_START)
    .map((part, i) => {
      const end = i === 0 ? null : LOG_END.exec(part);
      if (!end) return i === 0 ? part : LOG_START + part;
      return '\n'.repeat(countLines(part, end.index) + 1) + part.slice(end.index + end[0].length);
    })
    .join('');
}

const NOT_AN_EXPORT: [RegExp, string][] = [
  [
    /^(Error from server|error: |Unable to connect to the server|The connection to the server|kubectl(\.exe)? ?: |\S{0,40}sh: .*kubectl)/m,
    'holds an error message from kubectl, so the export failed or is incomplete. Put that right and export again',
  ],
  [
    /^No resources found/m,
    'says that kubectl found no resources. Check the context and the namespace, and export again',
  ],
  [/^(NAMESPACE +)?NAME {2,}[A-Z]/m, "is kubectl's table output, which leaves out most fields. Export again"],
  [
    /^Name: {2,}\S+\r?\n(Namespace|Labels|Roles|IsDefaultClass): {2,}/m,
    'is the output of kubectl describe, which is meant for people. Export again',
  ],
];

/** @throws ExportError if the text is something else that kubectl prints */
export function refuseOtherOutput(text: string, firstLine: number): void {
  for (const [pattern, what] of NOT_AN_EXPORT) {
    const found = pattern.exec(text);
    if (found) throw new ExportError(`${what}: ${EXPORT_COMMAND}`, firstLine + countLines(text, found.index));
  }
}
