import { redactText } from '../../../core/kube/redact.js';

const MAX_LENGTH = 1200;
/** Each `include` on the way to a failing template adds a step to helm's message. */
const OUTER_STEPS = /(?<=says: ).*error calling (include|tpl):\s+(template: )?(?=\S+:\d+)/s;
const OUTER_CHARTS = /[\w./-]*\/charts\/(?=[\w.-]+\/templates\/)/g;
const NOTICE = /(?<=says: )((level=(INFO|WARN)|\w+\.go:\d+:|WARNING:) .*\n)+/;

/** What a program has said of a failed build, cut down to where it failed and why. */
export function complaintIn(message: string): string {
  return redactText(message)
    .replace(/\s*Use --debug flag.*/, '')
    .replace(NOTICE, '')
    .replace(OUTER_STEPS, '')
    .replace(OUTER_CHARTS, '')
    .replace(/:?\s+executing "[^"]*" at (<.*?>):\s+/s, ' at $1: ')
    .slice(0, MAX_LENGTH)
    .replace(/\.$/, '');
}
