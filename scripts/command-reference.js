// Rewrites the command reference from the command line's own help: node scripts/command-reference.js
import { writeFileSync } from 'node:fs';
import { commandReference } from '../dist/cli/reference.js';

writeFileSync('docs/commands.md', commandReference());
