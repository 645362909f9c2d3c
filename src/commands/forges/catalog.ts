import type { ForgeKind } from './forge.js';

export const FORGE_KINDS: readonly ForgeKind[] = [];
