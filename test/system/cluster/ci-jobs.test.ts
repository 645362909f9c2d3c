import { spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { newProject } from '../../support/project.ts';

async function initialized(ci, file) {
  const project = newProject();
  await project.succeed('init', '--ci', ci);
  return { project, text: project.read(file) };
}

async function expectCommand(project, script, name) {
  expect(script).toBe(`npx --no trueup ${name}`);
  expect((await project.succeed(name, '--help')).stdout).toContain(`Usage: trueup ${name}`);
}

const expression = (name) => `\${{ ${name} }}`;
const secrets = (...names) => Object.fromEntries(names.map((name) => [name, expression(`secrets.${name}`)]));

describe.each(['github', 'gitea'])('the workflow for %s', (ci) => {
  const file = `.${ci}/workflows/trueup.yaml`;

  it('passes actionlint, with any cloud login in its comments too', async () => {
    const { project, text } = await initialized(ci, file);
    project.write({ 'login.yaml': text.replace(/^( +)# (?=id-token|- uses| {2})/gm, '$1') });
    expect(project.read('login.yaml')).not.toMatch(/#.*(uses|with|id-token):/);
    const files = [file, 'login.yaml'].map((one) => project.path(one));
    expect(spawnSync('actionlint', files, { encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
  });

  it("gives each job the whole history, and its own secrets only in trueup's step", async () => {
    const { project, text } = await initialized(ci, file);
    const { jobs, env } = parse(text);
    expect(Object.keys(jobs)).toEqual(['propose', 'check']);
    for (const [name, { steps, ...job }] of Object.entries(jobs)) {
      await expectCommand(project, steps.at(-1).run, name);
      const checkout = steps.find(({ uses }) => uses?.startsWith('actions/checkout'));
      expect(checkout.with).toEqual({ 'fetch-depth': 0, 'persist-credentials': false });
      expect(JSON.stringify([env, job, steps.slice(0, -1)])).not.toMatch(/secrets\.|github\.token/);
    }
    expect(jobs.propose.steps.at(-1).env).toEqual(secrets('TRUEUP_KUBECONFIG', 'TRUEUP_TOKEN', 'TRUEUP_HASH_KEY'));
    expect(jobs.check.steps.at(-1).env).toEqual({
      TRUEUP_COMMENT_TOKEN: expression('github.token'),
      ...secrets('TRUEUP_VERIFY_KUBECONFIG', 'TRUEUP_HASH_KEY'),
    });
  });
});

it("checks each entry of GitHub's merge queue, in a group of its own", async () => {
  const { on, concurrency, jobs } = parse((await initialized('github', '.github/workflows/trueup.yaml')).text);
  expect(on).toHaveProperty('merge_group');
  expect(jobs.check.if).toContain("github.event_name == 'merge_group'");
  expect(concurrency.group).toContain('merge_group.head_sha');
});

describe('the pipeline for GitLab', () => {
  it('gives each job the whole history, and a command that exists', async () => {
    const { project, text } = await initialized('gitlab', '.gitlab-ci.yml');
    const pipeline = parse(text);
    expect(pipeline['.trueup'].variables.GIT_DEPTH).toBe(0);
    for (const name of ['propose', 'check']) await expectCommand(project, pipeline[`trueup:${name}`].script[0], name);
  });

  const request = (source, runsIn) => ({
    CI_PIPELINE_SOURCE: 'merge_request_event',
    CI_MERGE_REQUEST_PROJECT_ID: 'ours',
    CI_MERGE_REQUEST_SOURCE_PROJECT_ID: source,
    CI_PROJECT_ID: runsIn,
  });
  const schedule = (branch) => ({ CI_PIPELINE_SOURCE: 'schedule', TRUEUP_JOB: 'propose', CI_COMMIT_BRANCH: branch });

  it.each([
    ['a merge request or its merge train', request('ours', 'ours'), ['check']],
    ['a fork, in the fork', request('fork', 'fork'), ['check']],
    ["a fork, with this project's variables", request('fork', 'ours'), []],
    ['the schedule', schedule('main'), ['propose']],
    ['a schedule on another branch', schedule('test'), []],
  ])('has the right jobs for %s', async (_, variables, expected) => {
    const pipeline = parse((await initialized('gitlab', '.gitlab-ci.yml')).text);
    const env = { CI_DEFAULT_BRANCH: 'main', ...variables };
    const meaningOf = (word) => (word.startsWith('$') ? env[word.slice(1)] : JSON.parse(word));
    const holds = (comparison) => new Set(comparison.split(' == ').map(meaningOf)).size === 1;
    const runs = (name) => pipeline[`trueup:${name}`].rules.some((rule) => rule.if.split(' && ').every(holds));
    expect(['propose', 'check'].filter(runs)).toEqual(expected);
  });
});
