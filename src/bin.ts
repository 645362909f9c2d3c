#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { run } from './commands/cli/program.js';

// Objects come in many shapes, and by default V8 optimizes anew for each. That takes more processor time than the run itself.
setFlagsFromString('--max-inlined-bytecode-size-cumulative=300 --minimum-invocations-after-ic-update=10000');

// All is written by then, and Node need not take its heap apart.
process.once('beforeExit', () => process.exit());

// A reader such as `head` may stop early, which is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const { env, stdout, stderr } = process;
process.exitCode = await run(process.argv.slice(2), { directory: process.cwd(), env, stdout, stderr });
