import { changesText } from '../../../output/files/transaction.js';
import { openInputs } from '../inputs.js';
import type { RunOptions } from '../options.js';
import type { Synthesis } from './synthesis.js';
import { synthesize } from './synthesis.js';

export interface SynthResult extends Omit<Synthesis, 'changes'> {
  /** The files that differ from what was there, output and edited sources alike. */
  readonly files: readonly { readonly path: string; readonly change: 'added' | 'changed' | 'removed' }[];
}

/**
 * What `trueup synth` does. With `check`, it only tells which files it would change.
 * @throws InputError
 */
export async function synth(options: RunOptions & { readonly check?: boolean } = {}): Promise<SynthResult> {
  const inputs = await openInputs(options);
  const { project } = inputs;
  if (!options.check) await project.transaction.recover();
  const { changes, ...rest } = await synthesize(inputs);
  if (!options.check) {
    options.onProgress?.('Writing');
    await project.transaction.commit(changes);
    project.addToGit(changes);
  }
  return {
    ...rest,
    files: changes.filter(changesText).map(({ path, before, after }) => ({
      path: project.nameOf(path),
      change: before === undefined ? 'added' : after === undefined ? 'removed' : 'changed',
    })),
  };
}
