import { digest } from './json.js';

const PLAIN_NAME = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;

/**
 * Any text as one path segment or Kubernetes name. Plain names stay as they are; others get a digest, so that two of
 * them never meet, not even on a file system that ignores case.
 */
export function safeName(text: string, maxLength = 63): string {
  if (text.length <= maxLength && PLAIN_NAME.test(text) && !text.includes('..')) return text;
  const words = text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, maxLength - 9);
  return `${words}-${digest(text, 8)}`.replace(/-+/g, '-').replace(/^-/, '');
}
