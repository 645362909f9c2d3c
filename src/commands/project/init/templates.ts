import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { own } from '../../../core/base/json.js';
import { readPackageFile } from '../../../core/base/package.js';
import type { CiSystem } from './ci-systems.js';

interface CiJob {
  readonly file: string;
  readonly text: string;
  readonly steps: readonly string[];
}

const GITEA_FOLDERS = ['.forgejo/workflows', '.gitea/workflows', '.github/workflows'];
const PIPELINE = '.gitlab-ci.yml';
const INCLUDED = 'trueup.gitlab-ci.yml';
const MERGE_REQUEST_RULE = /^ {4}#.*\n {4}- if: \$CI_PIPELINE_SOURCE == "merge_request_event".*\n/m;
const BRANCH_RULE = `    # The other jobs run in branch pipelines, so a merge request pipeline would be a second one for each push.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
`;

export function template(name: string): string {
  return readPackageFile(`templates/${name}`);
}

export function ciJob(ci: CiSystem, directory: string): CiJob {
  const text = template(`${ci}.yaml`);
  if (ci === 'gitlab') return gitLabJob(text, directory);
  // Gitea and Forgejo read only the first of their folders that exists, so a new one would switch other workflows off.
  const inUse = ci === 'gitea' && GITEA_FOLDERS.find((folder) => existsSync(join(directory, folder)));
  return { file: `${inUse || `.${ci}/workflows`}/trueup.yaml`, text, steps: [] };
}

/** If the repository has a pipeline already, our jobs take one of its stages, and run in its kind of pipeline. */
function gitLabJob(text: string, directory: string): CiJob {
  const path = join(directory, PIPELINE);
  const pipeline = existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  if (pipeline === undefined || pipeline.includes('trueup:propose')) return { file: PIPELINE, text, steps: [] };

  const staged = text.replace('stage: test', () => `stage: ${JSON.stringify(stageIn(pipeline))}`);
  const hasMergeRequestPipelines = /merge_request|CI_MERGE_REQUEST_/.test(pipeline);
  return {
    file: INCLUDED,
    text: hasMergeRequestPipelines ? staged : staged.replace(MERGE_REQUEST_RULE, () => BRANCH_RULE),
    steps: [
      ...(pipeline.includes(INCLUDED) ? [] : [`Add to ${PIPELINE}: include: ${INCLUDED}`]),
      "Keep your other jobs out of trueup's schedule with the rule: { if: $TRUEUP_JOB, when: never }",
    ],
  };
}

/** GitLab starts no pipeline whose only jobs are in `.pre` or `.post`. */
function stageIn(pipeline: string): string {
  const document = parseDocument(pipeline, { logLevel: 'silent' });
  const listed = document.errors.length > 0 ? [] : own(document.toJS({ maxAliasCount: -1 }), 'stages');
  const stages = [listed]
    .flat(2)
    .filter((stage): stage is string => typeof stage === 'string' && !stage.startsWith('.'));
  return stages.includes('test') ? 'test' : (stages[0] ?? 'test');
}
