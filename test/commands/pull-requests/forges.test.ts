import { afterAll, beforeAll, describe } from 'vitest';
import { startGitHub } from '../../support/forges/github.js';
import { startGitLab } from '../../support/forges/gitlab.js';
import { testProposing } from '../../support/forges/proposing.js';

describe.each([
  ['GitHub', startGitHub],
  ['GitLab', startGitLab],
])("trueup propose on %s's stand-in", (_, start) => {
  let forge: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    forge = await start();
  });
  afterAll(() => forge.stop());
  testProposing(() => forge);
});
