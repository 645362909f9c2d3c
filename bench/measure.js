import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Runs one whole process under GNU time. Its output goes to a file, as it would in CI. */
function runOnce(folder, { command, before }) {
  before?.();
  const [report, outputFile] = ['time.txt', 'stdout.txt'].map((name) => join(folder, name));
  const output = openSync(outputFile, 'w');
  const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: join(folder, 'no-kubeconfig') };
  const { status, stderr, error } = spawnSync('time', ['--format=%e %M %U %S', `--output=${report}`, ...command], {
    cwd: folder,
    env,
    stdio: ['ignore', output, 'pipe'],
  });
  closeSync(output);
  if (status !== 0)
    throw new Error(`${command.join(' ')} failed: ${error ?? stderr}${readFileSync(outputFile, 'utf8').slice(-2000)}`);
  const [seconds, kilobytes, user, system] = readFileSync(report, 'utf8').split(' ').map(Number);
  return {
    seconds,
    cpu: user + system,
    megabytes: kilobytes / 1024,
    readOutput: () => readFileSync(outputFile, 'utf8'),
  };
}

/**
 * Runs the contestants in turn, several times over, so that a slow minute hits them all. Prints each one's median time
 * and highest memory, and fails if one finds other objects than it should.
 */
export function compare(title, folder, rounds, contestants) {
  const samples = new Map(Object.keys(contestants).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, contestant] of Object.entries(contestants)) {
      const sample = runOnce(folder, contestant);
      if (round === 0) contestant.check?.(sample.readOutput());
      samples.get(name).push(sample);
    }
  }
  const results = {};
  for (const [name, all] of samples) {
    const [seconds, cpu] = ['seconds', 'cpu'].map(
      (key) => all.map((sample) => sample[key]).sort((a, b) => a - b)[rounds >> 1],
    );
    const megabytes = Math.max(...all.map((sample) => sample.megabytes));
    results[name] = { seconds, megabytes };
    console.log(`| ${title} | ${name} | ${seconds.toFixed(2)} s | ${cpu.toFixed(2)} s | ${megabytes.toFixed(0)} MiB |`);
  }
  return results;
}
