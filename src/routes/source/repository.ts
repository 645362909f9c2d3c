/** The Git repository around a project, read-only. Paths start at the project and use `/`. */
export interface Repository {
  /** With its links followed. Undefined if it is missing, or leads out of the repository. */
  resolve(path: string): { readonly path: string; readonly isFolder: boolean } | undefined;
  /** The names in a folder, sorted. */
  list(folder: string): string[];
  /** Undefined if the file is not UTF-8, and so could not be written back byte for byte. */
  read(file: string): string | undefined;
  /** Undefined if Helm is not installed or cannot render the chart. */
  renderChart(chart: string, release: { name: string; namespace?: string; values: string }): string | undefined;
}

export const NO_REPOSITORY: Repository = {
  resolve: () => undefined,
  list: () => [],
  read: () => undefined,
  renderChart: () => undefined,
};
