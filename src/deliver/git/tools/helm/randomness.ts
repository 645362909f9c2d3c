import { scalarsIn } from '../../../../core/kube/private-text.js';
import type { Toolbox } from '../../build/toolbox.js';
import type { Tree } from '../../repository/tree.js';
import { actionsIn } from './actions.js';
import type { HelmPart } from './part.js';
import { chartOf } from './render.js';

/** The functions that give another result with each render. */
const RANDOM =
  /\b(rand(Alpha|AlphaNum|Ascii|Numeric|Bytes|Int)|uuidv4|shuffle|now|htpasswd|bcrypt|encryptAES|gen(PrivateKey|CA|SelfSignedCert|SignedCert)\w*)\b/;

/** Goes by the text of the templates, so that most charts need no second render. Values may be templates too. */
export async function mayBeRandom(part: HelmPart, tree: Tree, toolbox: Toolbox): Promise<boolean> {
  const chart = await chartOf(part, tree, toolbox);
  const templates = [...chart].flatMap(([path, text]) => (/templates\/|values\.yaml$/.test(path) ? String(text) : []));
  const texts = [...templates, ...scalarsIn(part.layers.map(({ values }) => values))];
  return texts.some((text) => RANDOM.test(text) && actionsIn(text).some((action) => RANDOM.test(action)));
}
