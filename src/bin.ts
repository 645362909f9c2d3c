#!/usr/bin/env node
import { run } from './cli/program.js';

// A reader such as `head` may stop early, which is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const { env, stdout, stderr } = process;
process.exitCode = await run(process.argv.slice(2), { directory: process.cwd(), env, stdout, stderr });
