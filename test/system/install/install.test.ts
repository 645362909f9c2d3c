import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { newProject, ROOT } from '../../support/project.ts';

// Without what `npm run` has set for this package, but with the user's own npm settings.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|VITEST)/.test(name)),
);
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env: { ...env, NO_COLOR: '1' }, encoding: 'utf8', stdio: 'pipe' });

/** The working tree as a repository of its own, so that what is not committed yet is tried too. */
function repository() {
  const copy = newProject();
  const files = run(ROOT, 'git', 'ls-files', '--cached', '--others', '--exclude-standard').trimEnd().split('\n');
  for (const file of files.filter((path) => existsSync(join(ROOT, path)))) cpSync(join(ROOT, file), copy.path(file));
  copy.commit();
  return copy.directory;
}

it.each([
  ['a tarball', (folder) => join(folder, run(ROOT, 'npm', 'pack', '--silent', `--pack-destination=${folder}`).trim())],
  ['a Git URL', () => `git+file://${repository()}`],
])('works when installed from %s into an empty folder', (_, source) => {
  const project = newProject({ 'package.json': {} });
  const inProject = (...command) => run(project.directory, ...command);
  inProject('npm', 'install', '--save-dev', source(newProject().directory), 'vitest@4', 'typescript');

  inProject('npx', '--no', 'trueup', 'init');
  expect(inProject('npx', '--no', 'trueup', 'synth')).toContain('sample: 3 changes');
  expect(inProject('npx', '--no', 'trueup', 'synth', '--check')).toBe('The output is up to date.\n');
  expect(inProject('npx', '--no', 'vitest', 'run')).toMatch(/Tests +3 passed/);

  inProject('npx', '--no', 'tsc');
  project.write({
    'policies/time-to-flush.ts': project.read('policies/time-to-flush.ts').replace('template.spec', 'template.spek'),
  });
  expect(() => inProject('npx', '--no', 'tsc')).toThrow(
    expect.objectContaining({ stdout: expect.stringContaining("'spek' does not exist") }),
  );
});
