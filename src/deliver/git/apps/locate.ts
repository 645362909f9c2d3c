import { posix } from 'node:path';
import type { Location } from '../../../core/base/json-schema.js';
import { textAt } from '../../../core/yaml/location.js';
import { settingsHint } from '../../../policy/settings/hint.js';
import { type Checkout, canonicalUrl, checkoutsAt, follows } from '../repository/checkout.js';
import { nameOfApp } from './app.js';
import { NotFound, notRendered } from './not-found.js';
import type { Surroundings } from './surroundings.js';

/** Where an app reads Git. */
export interface GitAddress {
  readonly url?: string;
  readonly revision?: string;
}

/** An entry under `sources` says that an app is in this repository, whatever address it names. */
export function findCheckout(url: string | undefined, { app, repository }: Surroundings): Checkout | undefined {
  return (url && checkoutsAt(repository.checkouts, url)[0]) || (app.entry && repository.own);
}

/** @throws NotFound */
export function checkoutOf(url: string | undefined, around: Surroundings): Checkout {
  const { app, repository } = around;
  const checkout = findCheckout(url, around);
  if (checkout) return checkout;
  if (!url)
    throw notRendered(
      `The state does not say which repository ${nameOfApp(app)} comes from. Run trueup snapshot again.`,
    );
  const hint = settingsHint('repositories', { url, path: `../${posix.basename(canonicalUrl(url))}` });
  const ifOurs =
    repository.own.urls.length === 0 ? 'If that is this repository, set gitops.repoURL. Otherwise check' : 'Check';
  throw new NotFound({
    reason: 'other-repository',
    message: `${nameOfApp(app)} reads it from ${url}. ${ifOurs} that out, and add to trueup.yaml:\n${hint}`,
  });
}

/** The checkout whose edits reach an app that follows this revision. `first` is the repository's first checkout. */
export function findBranch({ url, revision }: GitAddress, around: Surroundings, first = findCheckout(url, around)) {
  const others = url ? checkoutsAt(around.repository.checkouts, url) : [];
  return [first, ...others].find((checkout) => checkout && follows(checkout, revision));
}

/** @throws NotFound */
export function branchOf({ url, revision }: GitAddress, around: Surroundings, first = checkoutOf(url, around)) {
  const checkout = findBranch({ url, revision }, around, first);
  if (checkout) return checkout;
  const hint = settingsHint('repositories', { url, revision, path: `../${posix.basename(revision ?? 'HEAD')}` });
  throw new NotFound({
    reason: 'other-app',
    message: `${nameOfApp(around.app)} is pinned to ${revision}, and would never get an edit. Make the change there by hand or, if pull requests are merged into ${revision}, set gitops.revision. If that is an environment's branch, check it out, and add to trueup.yaml:\n${hint}`,
  });
}

/** The folder that a declaration names, from the top of its source. */
export function folderAt(value: unknown, ...location: Location): string {
  return posix.join('.', textAt(value, ...location) ?? '', '.');
}
