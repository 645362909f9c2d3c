import { appendFileSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../base/collections.js';
import { kindOf } from '../kube/kinds.js';
import { writeKubernetesYaml } from '../kube/write-yaml.js';
import { askGit, originOf, repositoryTopOf } from '../repository/git.js';
import type { GitOps } from '../settings/settings.js';
import { removeChurn } from '../state/churn.js';
import { snapshotFiles } from '../state/snapshot.js';
import { database } from '../testing/builders.js';
import { ciJob, template } from './init-templates.js';

type Controller = GitOps['controller'];

export interface InitOptions {
  readonly directory: string;
  readonly ci: 'github' | 'gitlab';
  /** By default, the one whose objects the repository has. */
  readonly controller?: Controller;
}

export interface InitResult {
  readonly written: readonly string[];
  /** The files that were there, and have got more lines. */
  readonly extended: readonly string[];
  readonly kept: readonly string[];
  /** What is left for the user to do. */
  readonly steps: readonly string[];
}

const ATTRIBUTES = '.gitattributes';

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
  const found = controller ? [controller] : controllersIn(top);
  const [chosen = 'argocd'] = found;
  const job = ciJob(ci, directory);
  const files = new Map([
    [
      'trueup.yaml',
      template('trueup.yaml').replace('  controller: argocd\n', () => gitopsLines(chosen, originOf(directory))),
    ],
    ['tsconfig.json', template('tsconfig.json')],
    // npm would rename a packed file that is called .gitignore.
    ['.gitignore', template('gitignore')],
    [ATTRIBUTES, template('gitattributes')],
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
  const extended = addMissingLines(join(directory, ATTRIBUTES), template('gitattributes')) ? [ATTRIBUTES] : [];
  const steps = [
    found.length > 1 &&
      !present.includes('trueup.yaml') &&
      `Check gitops.controller in trueup.yaml: it is ${chosen}, but the repository has objects of both Argo CD and Flux.`,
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

/** The controllers whose apps a repository defines, the one with the most files first. */
function controllersIn(top: string): Controller[] {
  const filesWith = (...patterns: string[]) =>
    askGit(
      top,
      ...['grep', '--untracked', '--files-with-matches', '--extended-regexp', '--all-match'],
      ...patterns.flatMap((pattern) => ['-e', pattern]),
      ...['--', '*.yaml', '*.yml', ':!node_modules'],
    ).length;
  // Argo Rollouts and Workflows share the group of Argo CD.
  const argocd = filesWith('^apiVersion: *.?argoproj[.]io/', '^kind: *.?(Application|AppProject)');
  const flux = filesWith('^apiVersion: *.?(kustomize|helm|source)[.]toolkit[.]fluxcd[.]io/');
  const ranked: Controller[] = flux > argocd ? ['flux', 'argocd'] : ['argocd', 'flux'];
  return ranked.filter((name) => ({ argocd, flux })[name] > 0);
}

/** Whether any was missing. A link is left alone, since it may lead out of the repository. */
function addMissingLines(path: string, lines: string): boolean {
  if (!lstatSync(path).isFile()) return false;
  const text = readFileSync(path, 'utf8');
  const missing = lines.split('\n').filter((line) => !text.includes(line));
  if (missing.length > 0) appendFileSync(path, `${/(^|\n)$/.test(text) ? '' : '\n'}${missing.join('\n')}\n`);
  return missing.length > 0;
}

function gitopsLines(controller: Controller, origin: string | undefined): string {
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
