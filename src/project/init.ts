import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../base/collections.js';
import { kindOf } from '../kube/kinds.js';
import { writeKubernetesYaml } from '../kube/write-yaml.js';
import { originOf, repositoryTopOf } from '../repository/git.js';
import { removeChurn } from '../state/churn.js';
import { snapshotFiles } from '../state/snapshot.js';
import { database } from '../testing/builders.js';

export interface InitOptions {
  readonly directory: string;
  readonly ci: 'github' | 'gitlab';
  readonly controller: 'argocd' | 'flux';
}

const CI_FILES = { github: '.github/workflows/trueup.yaml', gitlab: '.gitlab-ci.yml' };

function template(name: string): string {
  return readFileSync(new URL(`../../templates/${name}`, import.meta.url), 'utf8');
}

/** Writes what a project lacks. Where there are policies or snapshots already, it adds no samples to them. */
export function init({ directory, ci, controller }: InitOptions): {
  written: string[];
  kept: string[];
  steps: string[];
} {
  const hasFiles = (folder: string) =>
    existsSync(join(directory, folder)) && readdirSync(join(directory, folder)).some((name) => !name.startsWith('.'));
  const occupied = ['policies', 'snapshots'].filter(hasFiles);
  const samples = [
    ...['keep-volumes.yaml', 'time-to-flush.ts', 'time-to-flush.test.ts'].map(
      (name) => [`policies/${name}`, template(`policies/${name}`)] as const,
    ),
    ...[...sampleSnapshot()].map(([file, text]) => [`snapshots/sample/${file}`, text] as const),
  ];
  const pipeline = join(directory, CI_FILES.gitlab);
  const isIncluded =
    ci === 'gitlab' && existsSync(pipeline) && !readFileSync(pipeline, 'utf8').includes('trueup:propose');
  const ciFile = isIncluded ? 'trueup.gitlab-ci.yml' : CI_FILES[ci];
  const files = new Map([
    [
      'trueup.yaml',
      template('trueup.yaml').replace('  controller: argocd\n', () => gitopsLines(controller, originOf(directory))),
    ],
    ['tsconfig.json', template('tsconfig.json')],
    // npm would rename a packed file that is called .gitignore.
    ['.gitignore', template('gitignore')],
    ['snapshots/.gitignore', template('snapshots.gitignore')],
    [ciFile, template(`${ci}.yaml`)],
    ...samples.filter(([file]) => !occupied.some((folder) => file.startsWith(`${folder}/`))),
  ]);

  const kept = [...files.keys()].filter((file) => lstatSync(join(directory, file), { throwIfNoEntry: false }));
  const written = [...files].filter(([file]) => !kept.includes(file));
  for (const [file, text] of written) {
    mkdirSync(dirname(join(directory, file)), { recursive: true });
    writeFileSync(join(directory, file), text, { flag: 'wx' });
  }
  const steps = [
    isIncluded && `Add to ${CI_FILES.gitlab}: include: ${ciFile}`,
    repositoryTopOf(directory) !== directory &&
      `Move ${ciFile} to the top of the repository, and have its jobs run in this folder.`,
  ].filter((step) => step !== false);
  return { written: written.map(([file]) => file), kept: [...kept, ...occupied.map((folder) => `${folder}/`)], steps };
}

function gitopsLines(controller: InitOptions['controller'], origin: string | undefined): string {
  const repository = origin
    ? `repoURL: ${writeKubernetesYaml(origin)}`
    : '# repoURL: https://git.example.com/platform.git\n';
  return `  controller: ${controller}\n  ${controller === 'flux' ? 'sourceRef: flux-system\n' : repository}`;
}

function sampleSnapshot(): Map<string, string> {
  const objects = database('orders', { namespace: 'shop', labels: { tier: 'database' }, replicas: 2 });
  objects.forEach(removeChurn);
  return snapshotFiles({ objects, listed: unique(objects.map(kindOf)).map((kind) => ({ kind })) });
}
