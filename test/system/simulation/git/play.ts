import { REPO } from '../../../support/gitops.ts';
import { TestProject } from '../../../support/project.ts';
import { ModelController } from './model-controller.ts';
import { GitSimulation } from './simulation.ts';

/** Plays a history in new repositories. Histories that share `cache` share their builds. */
export async function play(history, { cache, controller = new ModelController(), namespace = 'shop' }) {
  const [project, untouched] = [new TestProject(), new TestProject()];
  project.repoURL = controller.repoUrlOf?.(project) ?? REPO;
  project.env.XDG_CACHE_HOME = cache;
  try {
    return await new GitSimulation({ project, untouched, controller, namespace, history }).run();
  } finally {
    project.remove();
    untouched.remove();
  }
}
