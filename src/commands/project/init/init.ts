import { appendFileSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeChurn } from '../../../cluster/state/churn.js';
import { snapshotFiles } from '../../../cluster/state/snapshot.js';
import { unique } from '../../../core/base/collections.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { repositoryTopOf } from '../../../deliver/git/repository/git.js';
import { database } from '../../../engine/testing/builders.js';
import { gitOpsShownBy } from './gitops.js';
import { ciJob, template } from './templates.js';

export interface InitOptions {
  readonly directory: string;
  readonly ci: 'github' | 'gitlab';
  /** By default, the one whose objects the repository has. */
  readonly controller?: string;
}

export interface InitResult {
  readonly written: readonly string[];
  /** The files that were there, and have got more lines. */
  readonly extended: readonly string[];
  readonly kept: readonly string[];
  /** What is left for the user to do. */
  readonly steps: readonly string[];
}

/** Writes what a project lacks. Where there are policies or snapshots already, it adds no samples to them. */
export function init({ directory, ci, controller }: InitOptions): InitResult {
  const hasFiles = (folder: string) =>
    existsSync(join(directory, folder)) && readdirSync(join(directory, folder)).some((name) => !name.startsWith('.'));
  const occupied = ['policies', 'snapshots'].filter(hasFiles);
  const samples = [
    ...['keep-volumes.yaml', 'time-to-flush.ts', 'time-to-flush.test.ts'].map(
      (name) => [`policies/${name}`, template(`policies/${name}`)] as const,
    ),
    ...[...sampleSnapshot()].map(([file, text]) => [`snapshots/sample/${file}`, text] as const),
  ];
  const top = repositoryTopOf(directory);
  const shown = gitOpsShownBy(top, controller);
  const job = ciJob(ci, directory);
  // npm would rename a packed file that is called .gitignore.
  const ofGit = ['gitignore', 'gitattributes'].map((name) => [`.${name}`, template(name)] as [string, string]);
  const files = new Map([
    ['trueup.yaml', template('trueup.yaml').replace(/^gitops:\n {2}controller: .*\n/m, () => shown.lines)],
    ['tsconfig.json', template('tsconfig.json')],
    ...ofGit,
    ['snapshots/.gitignore', template('snapshots.gitignore')],
    [job.file, job.text],
    ['.ci/trueup.sh', template('ci.sh')],
    ...samples.filter(([file]) => !occupied.some((folder) => file.startsWith(`${folder}/`))),
  ]);

  const present = [...files.keys()].filter((file) => lstatSync(join(directory, file), { throwIfNoEntry: false }));
  const written = [...files].filter(([file]) => !present.includes(file));
  for (const [file, text] of written) {
    mkdirSync(dirname(join(directory, file)), { recursive: true });
    writeFileSync(join(directory, file), text, { flag: 'wx' });
  }
  const extended = ofGit.filter(([file, lines]) => addMissingLines(join(directory, file), lines)).map(([file]) => file);
  const steps = [
    ...(present.includes('trueup.yaml') ? [] : shown.steps),
    ...job.steps,
    top !== directory && `Move ${job.file} to the top of the repository, and have its jobs run in this folder.`,
  ].filter((step) => step !== false);
  return {
    written: written.map(([file]) => file),
    extended,
    kept: [...present.filter((file) => !extended.includes(file)), ...occupied.map((folder) => `${folder}/`)],
    steps,
  };
}

/** Tells whether any line was missing. A link is left alone, since it may lead out of the repository. */
function addMissingLines(path: string, lines: string): boolean {
  if (!lstatSync(path).isFile()) return false;
  const text = readFileSync(path, 'utf8');
  const present = text.split(/\r?\n/).map((line) => line.trim().replace(/^\/|\/$/g, ''));
  const missing = lines.split('\n').filter((line) => line && !present.includes(line.replace(/\/$/, '')));
  if (missing.length > 0) appendFileSync(path, `${/(^|\n)$/.test(text) ? '' : '\n'}${missing.join('\n')}\n`);
  return missing.length > 0;
}

function sampleSnapshot(): Map<string, string> {
  const objects = database('orders', { namespace: 'shop', labels: { tier: 'database' }, replicas: 2 });
  objects.forEach(removeChurn);
  return snapshotFiles({ objects, listed: unique(objects.map(kindOf)).map((kind) => ({ kind })) });
}
