import { getOrCreate } from '../base/collections.js';
import { clone } from '../base/json.js';
import { NotInSnapshot, type Omissions } from '../cluster/omissions.js';
import { type Difference, diffObjects } from '../kube/diff.js';
import type { AnyObject } from '../kube/identity.js';
import { marksIn } from '../kube/left-out.js';
import { unveiled, veiled } from './veil.js';

/** Stands between one policy and the state, and sees to it that the policy never goes by what a snapshot leaves out. */
export class Lookout {
  /** Kept, since a policy may catch the error. */
  private gap?: NotInSnapshot;
  private readonly views = new WeakMap<AnyObject, AnyObject>();

  constructor(private readonly omissions: Omissions | undefined) {}

  /** For the policy to read. */
  viewOf<T extends AnyObject>(object: T): T {
    return this.omissions ? (getOrCreate(this.views, object, () => veiled(object, this.reveal, true)) as T) : object;
  }

  /** For the policy to edit. */
  draftOf<T>(object: T): T {
    return this.omissions ? veiled(object, this.reveal) : clone(object);
  }

  /** What the policy hands back, for the engine to read. */
  plain<T>(object: T): T {
    return this.omissions ? unveiled(object) : object;
  }

  /** A field that is written counts as read, since the plan has to say what it was. */
  differencesOf(base: AnyObject, draft: AnyObject): Difference[] {
    const differences = diffObjects(base, this.plain(draft));
    this.needs(differences);
    return differences;
  }

  /** The engine reads these values on the policy's behalf. */
  needs(values: unknown): void {
    if (this.omissions) for (const mark of marksIn(values)) this.reveal(mark);
  }

  ask<T>(question: (omissions: Omissions) => T): T | undefined {
    try {
      return this.omissions && question(this.omissions);
    } catch (error) {
      if (error instanceof NotInSnapshot) this.gap ??= error;
      throw error;
    }
  }

  /** Runs a step of the policy, and gives the first thing that it has missed. Any other error then follows from that. */
  gapIn(step: () => void): NotInSnapshot | undefined {
    this.gap = undefined;
    try {
      step();
    } catch (error) {
      if (!this.gap) throw error;
    }
    return this.gap;
  }

  private readonly reveal = (mark: string) => this.ask((omissions) => omissions.reveal(mark));
}
