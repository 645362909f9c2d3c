import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { application, appliedBy, databaseYaml } from '../gitops.js';
import { agent, retain } from '../policies.js';
import { synced } from '../sync.js';
import { databaseIn, Hosted, QUIET, RESTARTS, teamOn } from './team.js';

/** A database that an Application deploys from `apps/NAMESPACE` of a repository. */
export function deployedFrom({ url }, namespace, revision = 'main', name = 'db') {
  const app = application(
    `${namespace}-${name}`,
    { repoURL: url, path: `apps/${namespace}`, targetRevision: revision },
    { namespace },
  );
  return [app, ...appliedBy(app, [parse(databaseYaml(name))])];
}

/** A project whose one database is deployed from a second repository. */
export async function teamWithWarehouse(forge, more = {}) {
  const warehouse = await Hosted.create(forge, { 'apps/shop/db.yaml': databaseYaml() });
  const settings = { repositories: [{ url: warehouse.url, path: 'checkouts/warehouse' }], ...more };
  const team = await teamOn(forge, { policies: [agent()], settings, state: deployedFrom(warehouse, 'shop') });
  team.checkouts = { 'checkouts/warehouse': [warehouse, 'main'] };
  return { team, warehouse };
}

/** What `trueup propose` has to do on every forge. */
export function testProposing(forgeOf) {
  it('offers the restarts apart, and has nothing to do once both are merged and synced', async () => {
    const state = databaseIn('shop');
    const team = await teamOn(forgeOf(), { policies: [retain(), agent()], state });
    await team.propose();
    expect(await team.open()).toMatchObject([
      { branch: QUIET, base: 'main', title: 'Protect 2 volumes for retain' },
      { branch: RESTARTS, title: expect.stringMatching(/^Restart 2 pods/), body: expect.stringContaining('agent:2.0') },
    ]);
    expect(team.diffOf(QUIET)).not.toContain('agent:2.0');
    expect(await team.dashboard()).toMatchObject({ state: 'open', body: expect.stringContaining('Protect 2 volumes') });
    await team.expectNothingToDo();

    for (const branch of [QUIET, RESTARTS]) {
      await team.expectToPass(branch);
      await team.does('approve', branch);
    }
    const heads = team.heads();
    await team.does('merge', QUIET, 'squash');
    await team.propose();
    expect([await team.openBranches(), team.heads()]).toEqual([[RESTARTS], heads]);
    await team.does('merge', RESTARTS);
    await team.pull().succeed('synth', '--check');

    team.state = synced(team.project, state);
    await team.propose();
    expect([await team.openBranches(), (await team.dashboard()).state]).toEqual([[], 'closed']);
    await team.expectNothingToDo();
  });

  it('gives each owner a pull request and asks them, and those merge in any order', async () => {
    const files = {
      'apps/shop/db.yaml': databaseYaml(),
      'apps/billing/db.yaml': databaseYaml(),
      CODEOWNERS: '/apps/shop/ @shop-lead\n/apps/billing/ @billing-lead\n',
    };
    const team = await teamOn(forgeOf(), {
      policies: [agent()],
      settings: { pullRequests: { splitBy: 'owner' } },
      files,
    });
    team.state = [deployedFrom(team, 'shop'), deployedFrom(team, 'billing'), databaseIn('lab')];
    await team.propose();
    const requests = await team.open();
    expect(requests.map(({ branch, reviewers }) => [branch, reviewers, team.objectsOn(branch)])).toEqual([
      ['trueup/owner/billing-lead', ['billing-lead'], ['billing/db']],
      ['trueup/owner/no-owner', [], ['lab/db']],
      ['trueup/owner/shop-lead', ['shop-lead'], ['shop/db']],
    ]);
    await team.expectNothingToDo();

    for (const { branch } of requests.reverse()) {
      await team.expectToPass(branch);
      await team.does('merge', branch, 'squash');
    }
    await team.pull().succeed('synth', '--check');
    expect(team.project.read('apps/shop/db.yaml')).toContain('agent:2.0');
  });

  it('opens a pull request in a second repository, and links the two', async () => {
    const { team, warehouse } = await teamWithWarehouse(forgeOf());
    await team.propose();
    const [[record], [edit]] = [await team.open(), await warehouse.open()];
    expect(record.body).toMatch(new RegExp(`${warehouse.path}/[-/\\w]+/${edit.number}\\b`));
    expect(edit.body).toMatch(new RegExp(`${team.path}/[-/\\w]+/${record.number}\\b`));
    expect(warehouse.git('diff', '--name-only', 'main', RESTARTS)).toBe('apps/shop/db.yaml');
    expect(team.objectsOn(RESTARTS)).toEqual(['shop/db']);
    await team.expectNothingToDo();
    await team.expectToPass(RESTARTS);

    // No later plan would write this record again.
    await warehouse.does('merge', RESTARTS);
    expect(await team.propose()).toContain(`${RESTARTS} (half-merged)`);
    await team.does('merge', RESTARTS);
    await team.propose();
    expect([await team.open(), await warehouse.open()]).toEqual([[], []]);
  });

  it('does not open again what a person has closed, until it has other content', async () => {
    const team = await teamOn(forgeOf(), { policies: [agent()], state: databaseIn('shop') });
    await team.propose();
    await team.does('close', RESTARTS);
    expect(await team.propose()).toContain(`${RESTARTS} (declined)`);
    await team.expectNothingToDo();
    expect(await team.open()).toEqual([]);

    await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
    await team.propose();
    expect(await team.open()).toMatchObject([{ body: expect.stringContaining('agent:3.0') }]);
  });

  it('leaves a branch alone that a person has committed to', async () => {
    const team = await teamOn(forgeOf(), { policies: [agent()], state: databaseIn('shop') });
    await team.propose();
    await team.commit({ 'notes.md': 'Tuesday, 02:00' }, RESTARTS);
    const [heads, requests] = [team.heads(), await team.open()];
    for (const policies of [[agent('3.0')], []]) {
      await team.commit({ 'policies/policies.yaml': policies });
      expect(await team.propose()).toContain(`${RESTARTS} (taken-over)`);
      expect([team.heads(), await team.open()]).toEqual([heads, requests]);
    }
  });

  it("keeps a person's block on merging, and their notes", async () => {
    const team = await teamOn(forgeOf(), { policies: [agent()], state: databaseIn('shop') });
    await team.propose();
    const { title, body } = await team.request(RESTARTS);
    await team.does('edit', RESTARTS, {
      title: `WIP: ${title}`,
      body: `Not before Tuesday.\r\n\r\n${body}\r\nCHG-123`,
    });
    await team.expectNothingToDo();

    team.state = [databaseIn('shop'), databaseIn('billing')];
    await team.propose();
    expect(await team.request(RESTARTS)).toMatchObject({
      title: 'WIP: Restart 4 pods for agent',
      body: expect.stringMatching(/^Not before Tuesday\.[\s\S]*billing[\s\S]*CHG-123$/),
    });
    await team.expectNothingToDo();
  });

  it('keeps an approval when a database appears, and says what changed when it has to push', async () => {
    const team = await teamOn(forgeOf(), { policies: [agent()], state: databaseIn('shop') });
    await team.propose();
    await team.does('approve', RESTARTS);
    const heads = team.heads();
    team.state = [databaseIn('shop'), databaseIn('billing')];
    await team.propose();
    await team.expectNothingToDo();
    expect([team.heads(), (await team.request(RESTARTS)).approvals]).toEqual([heads, 1]);
    expect((await team.dashboard()).body).toContain('StatefulSet/billing/db');

    await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
    await team.propose();
    expect(team.objectsOn(RESTARTS)).toEqual(['shop/db']);
    expect(await team.comments(RESTARTS)).toEqual([expect.stringMatching(/agent:2\.0[\s\S]*agent:3\.0/)]);
  });

  it('leaves no duplicate and loses no review if it is killed after any write', async () => {
    const files = { CODEOWNERS: '* @shop-lead\n' };
    const { team, warehouse } = await teamWithWarehouse(forgeOf(), { pullRequests: { splitBy: 'owner' } });
    for (const hosted of [team, warehouse]) await hosted.commit(files);
    const branch = 'trueup/owner/shop-lead';
    expect(await team.proposeWithKills()).toBeGreaterThan(6);
    expect(await team.requests()).toMatchObject([{ branch, body: expect.stringContaining(warehouse.path) }]);
    expect(await warehouse.requests()).toMatchObject([{ branch, reviewers: ['shop-lead'] }]);
    expect(await team.forge.issues(team.path)).toHaveLength(1);

    await warehouse.does('approve', branch);
    team.state = [deployedFrom(warehouse, 'shop'), databaseIn('billing')];
    await team.proposeWithKills();
    expect([team.objectsOn(branch), (await warehouse.request(branch)).approvals]).toEqual([['shop/db'], 1]);

    await team.commit({ 'policies/policies.yaml': [agent('3.0')] });
    team.state = deployedFrom(warehouse, 'shop');
    await team.proposeWithKills();
    expect(await warehouse.comments(branch)).toEqual([expect.stringContaining('agent:3.0')]);
    expect(warehouse.diffOf(branch)).toContain('agent:3.0');
    await team.expectNothingToDo();
  }, 300_000);

  it('leaves no duplicate and loses no review if two run at once', async () => {
    const team = await teamOn(forgeOf(), { policies: [retain(), agent()], state: databaseIn('shop') });
    const race = async () => {
      // Each write waits a while for the other run's, so that the two meet at every step.
      const waiting = new Map();
      team.forge.intercept(async ({ method, path }, when) => {
        if (when !== 'before' || method === 'GET' || /upload-pack|graphql/.test(path)) return;
        const key = `${method} ${path}`;
        const other = waiting.get(key);
        if (other) other();
        else await new Promise((resolve) => waiting.set(key, resolve) && setTimeout(resolve, 2000));
        waiting.delete(key);
      });
      const jobs = [await team.proposingJob(), await team.proposingJob()];
      const results = await Promise.all(jobs.map((job) => team.start(job).result));
      team.forge.intercept(undefined);
      for (const { code, output } of results) expect(code, output).toBe(0);
    };
    await race();
    expect(await team.openBranches()).toEqual([QUIET, RESTARTS]);
    expect((await team.dashboard()).state).toBe('open');

    for (const branch of [QUIET, RESTARTS]) await team.does('approve', branch);
    await team.commit({ 'policies/policies.yaml': [retain(), agent('3.0')] });
    await race();
    expect((await team.request(QUIET)).approvals).toBe(1);
    expect([await team.comments(QUIET), await team.comments(RESTARTS)]).toEqual([
      [],
      [expect.stringContaining('agent:3.0')],
    ]);
    await team.expectNothingToDo();
  });
}
