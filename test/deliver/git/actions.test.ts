import { expect, it } from 'vitest';
import { withCallsRewritten } from '../../../src/deliver/git/tools/helm/actions.js';

const rewritten = (template) => withCallsRewritten(template, { name: 'keys', instead: 'K', through: 'T' });

it.each([
  ['{{ keys .a .b }}', '{{ K .a .b  | T }}'],
  ['{{- $x := keys .a | first -}}', '{{- $x := K .a  | T | first -}}'],
  ['{{ range .a | keys -}}', '{{ range .a | K | T  -}}'],
  ['{{ first (keys (get .a "b)|}}")) }}', '{{ first (K (get .a "b)|}}") | T ) }}'],
  ['{{ if and (keys .a) (len .b) }}', '{{ if and (K .a | T ) (len .b) }}'],
])('a call in %s is rewritten', (template, expected) => {
  expect(rewritten(template)).toBe(expected);
});

it.each([
  'keys: {{ .keys }} {{ $keys }} {{ $a.keys }} {{ monkeys }} keys',
  '{{ "{{ keys .a }}" }}',
  '{{ `{{ keys .a }}\n{{ keys .b }}` }}',
  "{{- /* it's {{ keys .a }} */ -}}",
  "{{ print '\"' }} keys {{ print '\"' }}",
])('%j has no call', (template) => {
  expect(rewritten(template)).toBe(template);
});
