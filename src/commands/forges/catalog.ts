import type { ForgeKind } from './forge.js';
import { gitea } from './gitea/kind.js';
import { github } from './github/kind.js';
import { gitlab } from './gitlab/kind.js';

export const FORGE_KINDS: readonly ForgeKind[] = [github, gitlab, gitea];
