import type { Forge } from '../forges/forge.js';
import { isSameText } from './marks.js';

/** Leaves one comment of this account with this name on a pull request, and gives it this text. */
export async function keepComment(forge: Forge, number: number, name: string, text: string): Promise<void> {
  const mark = `<!-- trueup ${name} -->`;
  const body = `${mark}\n\n${text}`;
  const find = async () => (await forge.ownComments(number)).filter((comment) => comment.body.startsWith(mark));
  let found = await find();
  if (found.length === 0) {
    await forge.addComment(number, body);
    // Another run may have added one at the same moment. Both then keep the older.
    found = await find();
  }
  const [first, ...twins] = found;
  if (first && !isSameText(first.body, body)) await forge.editComment(number, first.id, body);
  for (const { id } of twins) await forge.removeComment(number, id);
}
