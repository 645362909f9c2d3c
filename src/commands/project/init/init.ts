import { appendFileSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeChurn } from '../../../cluster/state/churn.js';
import { snapshotFiles } from '../../../cluster/state/snapshot.js';
import { unique } from '../../../core/base/collections.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { remoteUrlOf, repositoryTopOf } from '../../../deliver/git/repository/git.js';
import { database } from '../../../engine/testing/builders.js';
import { FORGE_KINDS } from '../../forges/catalog.js';
import { kindHosting } from '../../forges/locate.js';
import { parseRemote } from '../../forges/remote.js';
import { CI_SYSTEMS, type CiSystem } from './ci-systems.js';
import { gitOpsShownBy } from './gitops.js';
import { ciJob, template } from './templates.js';

export interface InitOptions {
  readonly directory: string;
  /** By default, that of the forge which the Git remote shows. */
  readonly ci?: CiSystem;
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

/** Releases before 0.3.0 wrote it. */
const OLD_SCRIPT = '.ci/trueup.sh';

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
  const job = ciJob(ci ?? ciShownBy(remoteUrlOf(top)), directory);
  // npm would rename a packed file that is called .gitignore.
  const ofGit = ['gitignore', 'gitattributes'].map((name) => [`.${name}`, template(name)] as [string, string]);
  const files = new Map([
    ['trueup.yaml', template('trueup.yaml').replace(/^gitops:\n {2}controller: .*\n/m, () => shown.lines)],
    ['tsconfig.json', template('tsconfig.json')],
    ...ofGit,
    ['snapshots/.gitignore', template('snapshots.gitignore')],
    [job.file, job.text],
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
    existsSync(join(directory, OLD_SCRIPT)) &&
      `Delete ${OLD_SCRIPT} and the workflow that runs it, and run trueup init again: trueup now does that work itself.`,
    top !== directory && `Move ${job.file} to the top of the repository, and have its jobs run in this folder.`,
  ].filter((step) => step !== false);
  return {
    written: written.map(([file]) => file),
    extended,
    kept: [...present.filter((file) => !extended.includes(file)), ...occupied.map((folder) => `${folder}/`)],
    steps,
  };
}

/** A host such as gitlab.example.com is good enough for this guess, since no token follows it. */
function ciShownBy(remote: string | undefined): CiSystem {
  const words = parseRemote(remote)?.host.split(/[.-]/) ?? [];
  const kind = kindHosting(remote) ?? FORGE_KINDS.find(({ names }) => names.some((name) => words.includes(name)));
  return CI_SYSTEMS.find((ci) => kind?.names.includes(ci)) ?? CI_SYSTEMS[0];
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
