import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const FLUX_PROGRAMS = ['source-controller', 'kustomize-controller', 'helm-controller'];

export function missingAmong(programs) {
  const folders = process.env.PATH.split(delimiter);
  return programs.filter((program) => !folders.some((folder) => existsSync(join(folder, program))));
}
