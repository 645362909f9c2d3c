import type { AppRef } from '../owners/apps.js';
import type { AppKind } from './app-kind.js';
import type { Controller } from './controller.js';
import { CONTROLLERS } from './list.js';

export { CONTROLLERS };

export const APP_KINDS = CONTROLLERS.flatMap(({ appKinds }) => appKinds);

/** The kinds of the objects that declare apps: the apps themselves, and the sets that make some. */
export const DECLARING_KINDS = [...APP_KINDS, ...APP_KINDS.flatMap(({ set }) => set ?? [])].map(({ kind }) => kind);

export function controllerNamed(name = CONTROLLERS[0].name): Controller {
  const controller = CONTROLLERS.find((one) => one.name === name);
  if (!controller) throw new Error(`there is no controller called ${name}`);
  return controller;
}

export function appKindOf({ kind }: Pick<AppRef, 'kind'>): AppKind {
  const appKind = APP_KINDS.find((one) => one.kind === kind);
  if (!appKind) throw new Error(`${kind} is no kind of app`);
  return appKind;
}
