import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';

/** Leaves a project only Git, the programs named, and whatever it has in its own `bin/`. */
export function withoutPrograms(project, ...kept) {
  project.write({ 'bin/.keep': '' });
  for (const program of ['git', ...kept])
    symlinkSync(execFileSync('which', [program], { encoding: 'utf8' }).trim(), project.path(`bin/${program}`));
  project.env.PATH = project.path('bin');
  return project;
}

export function runNode(project, ...args) {
  return execFileSync(process.execPath, args, {
    cwd: project.directory,
    env: project.env,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}
