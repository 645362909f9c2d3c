import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatImage, parseImage } from '../../../src/core/kube/image.js';
import { forAll, fuzz } from '../../support/arbitraries.ts';

const references = fc.record(
  {
    repository: fc
      .tuple(
        fc.constantFrom('', 'host:5000/', 'Registry.example.com/', 'eu--1.example.com/', '[::1]:5000/'),
        fc.stringMatching(/^[a-z0-9]{1,5}(([._/-]|__|--)[a-z0-9]{1,5}){0,3}$/),
      )
      .map((parts) => parts.join('')),
    tag: fc.oneof(fc.stringMatching(/^\w[\w.-]{0,10}$/), fc.constant('v'.repeat(128))),
    digest: fc.stringMatching(/^sha256:[0-9a-f]{64}$/),
  },
  { requiredKeys: ['repository'] },
);
const textOf = ({ repository, tag, digest }) =>
  [[repository, tag].filter(Boolean).join(':'), digest].filter(Boolean).join('@');

it('a reference is read as the parts that it was made of, and printed as it was', () => {
  forAll(references, (parts) => {
    expect(parseImage(textOf(parts))).toEqual(parts);
    expect(formatImage(parts)).toBe(textOf(parts));
  });
});

it.each([
  '',
  'Agent',
  'a b',
  'a:',
  'a:-1',
  'a@sha256:12',
  'a//b',
  'https://host/a',
  'a:1:2',
  'example..com/a',
  'example.-com/a',
])('"%s" is no image', (text) => {
  expect(parseImage(text)).toBeUndefined();
});

// The grammar that container runtimes read references by.
const HOST_PART = '[a-zA-Z0-9]+(-+[a-zA-Z0-9]+)*';
const HOST = String.raw`(${HOST_PART}(\.${HOST_PART})*|\[[0-9a-fA-F:]+\])(:\d+)?`;
const PATH_PART = '[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*';
const DIGEST = '[a-z0-9]+([+._-][a-z0-9]+)*:[0-9a-fA-F]{32,}';
const REFERENCE = new RegExp(
  String.raw`^(?<repository>(${HOST}/)?${PATH_PART}(/${PATH_PART})*)(:(?<tag>\w[\w.-]{0,127}))?(@(?<digest>${DIGEST}))?$`,
);

it('any text has the parts that the grammar finds in it, or is no image', () => {
  fuzz(references.map(textOf), [...'aA0:/@.-_[]', '__', 'sha256:', 'f'.repeat(32)], (text) => {
    const parts = REFERENCE.exec(text)?.groups;
    expect(parseImage(text)).toEqual(parts);
    return parts !== undefined;
  });
});
