import type { Comment, Forge } from '../forges/forge.js';
import { isSameText } from './marks.js';

function bodyOf(name: string, text = ''): string {
  return `<!-- trueup ${name} -->\n\n${text}`;
}

/** Leaves one comment of this account with this name on a pull request. One that is there keeps its text. */
export async function commentOnce(
  forge: Forge,
  number: number,
  name: string,
  text: string,
): Promise<Comment | undefined> {
  const find = async () => (await forge.ownComments(number)).filter(({ body }) => body.startsWith(bodyOf(name).trim()));
  let found = await find();
  if (found.length === 0) {
    await forge.addComment(number, bodyOf(name, text));
    // Another run may have added one at the same moment. Both then keep the older.
    found = await find();
  }
  const [first, ...twins] = found;
  for (const { id } of twins) await forge.removeComment(number, id);
  return first;
}

/** As `commentOnce`, but one that is there gets this text. */
export async function keepComment(forge: Forge, number: number, name: string, text: string): Promise<void> {
  const comment = await commentOnce(forge, number, name, text);
  const body = bodyOf(name, text);
  if (comment && !isSameText(comment.body, body)) await forge.editComment(number, comment.id, body);
}
