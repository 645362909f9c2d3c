import type { Renderer } from '../../deliver/git/build/renderer.js';
import type { Tree } from '../../deliver/git/repository/tree.js';
import type { Site } from '../../deliver/owners/site.js';
import { type Settled, settle } from '../settle.js';
import type { Survey } from '../survey.js';
import { attemptInGit } from './attempt.js';
import { remarksOn } from './remarks.js';
import type { Remarks } from './remarks-type.js';
import { openWorkshop } from './workshop.js';

export interface SettledInGit extends Settled {
  /** The repository with the edits. */
  readonly tree: Tree;
  remarksOn(survey: Survey): Remarks;
}

/** Settles clusters together, since their apps may read the same files. */
export async function settleInGit(
  surveys: readonly Survey[],
  sites: readonly Site[],
  renderer: Renderer,
): Promise<SettledInGit> {
  const workshop = openWorkshop(surveys, sites, renderer);
  const { attempts, stops, inGit } = await settle(surveys, (stops) => attemptInGit(workshop, stops));
  return { attempts, stops, tree: inGit.tree, remarksOn: (survey) => remarksOn(survey, inGit, workshop) };
}
