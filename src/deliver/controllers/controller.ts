import type { AppKind } from './app-kind.js';
import type { FactFilter } from './fact-filters.js';

/** A program that keeps a cluster as Git says. It applies trueup's output, and deploys the apps whose files trueup edits. */
export interface Controller {
  /** As `gitops.controller` has it. */
  readonly name: string;
  /** If apps of two kinds have marked an object, the later kind counts. */
  readonly appKinds: readonly AppKind[];
  /** The kind of the apps that apply trueup's output. */
  readonly syncKind: AppKind;
  /** What a snapshot keeps of the `spec` and `status` of its apps and their sources, by kind. */
  readonly facts: Readonly<Record<string, FactFilter>>;
  /** The annotations that a snapshot keeps of those. */
  readonly factAnnotations?: readonly string[];
}
