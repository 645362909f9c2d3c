#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { run } from './cli/program.js';

// By default V8's optimizer takes more processor time than the run itself, most of it for inlining.
setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');

// A reader such as `head` may stop early, which is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const { env, stdout, stderr } = process;
process.exitCode = await run(process.argv.slice(2), { directory: process.cwd(), env, stdout, stderr });
