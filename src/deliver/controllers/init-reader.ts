import { groupBy } from '../../core/base/collections.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { WrittenGitOps } from '../../policy/settings/settings.js';

/** How `trueup init` reads the first settings off the files of a repository. */
export interface InitReader {
  /** Extended regular expressions. A YAML file that matches them all has objects of the controller. */
  readonly filePatterns: readonly string[];
  /** `objects` are those of such files. */
  settingsIn(objects: readonly AnyObject[], repository: InitRepository): FirstSettings;
}

export interface InitRepository {
  /** The address of its remote. */
  readonly origin?: string;
  has(path: string): boolean;
  /** Whether an app reads this repository: by its address or, where either is unknown, by a folder that the app names. */
  isReadAt(url: string | undefined, path?: string): boolean;
}

export interface FirstSettings {
  readonly gitops: WrittenGitOps;
  /** Lines for the end of `gitops`, to show a key that is missing. */
  readonly comment?: string;
  /** What would do harm if the new project were merged as it is. */
  readonly danger?: string;
  /** What a person has to check or fill in. */
  readonly doubt?: string;
}

export function commonest(candidates: readonly WrittenGitOps[]): WrittenGitOps | undefined {
  return [...groupBy(candidates, (one) => JSON.stringify(one)).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}

export function unless(usual: string, value: string | undefined): string | undefined {
  return value === usual ? undefined : value;
}

export function ofKind(objects: readonly AnyObject[], kind: string): AnyObject[] {
  return objects.filter((object) => kindOf(object) === kind);
}
