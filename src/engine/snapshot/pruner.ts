import { NotInSnapshot } from '../../cluster/store/omissions.js';
import { getOrCreate } from '../../core/base/collections.js';
import { isObject } from '../../core/base/json.js';
import type { Location } from '../../core/base/json-schema.js';
import { isSpeltOut } from '../../core/kube/credentials.js';
import type { TextCipher } from '../../core/kube/encryption.js';
import { isFreeText, type Zone, zoneOf, zoneUnder } from '../../core/kube/free-text.js';
import { type AnyObject, idOf, isKind } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isLeftOut, isWithheld, markWith, NOTE, unlike } from '../../core/kube/left-out.js';
import { isTrivial, type Secrecy, secrecyAt, textOf } from '../../core/kube/private-text.js';
import { updateAt, valueAt } from '../../core/yaml/location.js';

/** What is known to be needed of one place in an object. A map or a list is there as soon as anything in it is. */
interface Need {
  readonly inner: Map<string, Need>;
  /** Without this a text stays a mark, with these notes. */
  form?: 'clear' | 'encrypted';
  notes?: readonly string[];
}

/** A place, as a chain back to its object: most are never asked for. */
interface Spot {
  readonly object: AnyObject;
  readonly parent?: Spot;
  readonly step?: string | number;
}

interface Hidden {
  readonly spot: Spot;
  readonly value: unknown;
  readonly zone: Zone;
}

/** Puts marks in the place of free text, and takes back for good as much of each as is asked for. */
export class Pruner {
  /** Grows with everything that is taken back or noted. */
  progress = 0;
  private readonly needs = new Map<string, Need>();
  private readonly hidden = new Map<string, Hidden>();

  constructor(
    private readonly cipher: TextCipher | undefined,
    private readonly publicTextsOf: (object: AnyObject) => readonly string[],
  ) {}

  /** Whether a mark is one of its own, and was not in the state already. */
  has(mark: string): boolean {
    return this.hidden.has(mark);
  }

  /** As policies are to see it. */
  pruned<T extends AnyObject>(object: T): T {
    const [top, need] = [{ object }, this.needs.get(idOf(object))];
    const result = this.prune(object, zoneOf(object), top, need) as T;
    // It may be the key of digests.
    const { uid } = object.metadata;
    if (!isKind(object, 'ConfigMap') || !uid || isLeftOut(uid) || need?.inner.get('metadata')?.inner.has('uid'))
      return result;
    const spot = { object, step: 'uid', parent: { object, step: 'metadata', parent: top } };
    return { ...result, metadata: { ...result.metadata, uid: this.hide({ spot, value: uid, zone: 'structure' }) } };
  }

  /** A pruned object as it is to be stored. */
  encrypted<T extends AnyObject>(object: T): T {
    const under = (need: Need | undefined, location: Location): Location[] =>
      need?.form === 'encrypted'
        ? [location]
        : [...(need?.inner ?? [])].flatMap(([key, inner]) =>
            under(inner, [...location, Array.isArray(valueAt(object, location)) ? Number(key) : key]),
          );
    return (this.cipher ? under(this.needs.get(idOf(object)), []) : []).reduce(
      (result, location) => updateAt(result, location, (text) => this.cipher?.encrypt(object, location, text)) as T,
      object,
    );
  }

  /** The engine needs this place as it is. */
  open(object: AnyObject, location: Location): void {
    this.needAt(object, location).form = 'clear';
  }

  /** trueup has written to this place, and the engine needs to know whether that value is still there. */
  openIfWritten(object: AnyObject, location: Location, value: unknown): void {
    const secrecy = this.secrecyOf(object, location, value);
    if (secrecy === 'open') this.open(object, location);
    else addNotes(this.needAt(object, location), [NOTE[secrecy]]);
  }

  /** @throws NotInSnapshot */
  read(mark: string): unknown {
    const { hidden, need, secrecy } = this.lookUp(mark);
    if (secrecy !== 'private') return this.takeBack(hidden, need, 'clear');
    if (this.cipher) return this.takeBack(hidden, need, 'encrypted');
    this.progress += addNotes(need, [NOTE.private, NOTE.noKey]);
    throw NotInSnapshot.withoutKey();
  }

  replace(mark: string, written: string | undefined): unknown {
    const { hidden, need, secrecy } = this.lookUp(mark);
    // What a policy writes of its own goes to Git anyway.
    if (secrecy === 'open' || textOf(hidden.value) === written) return this.takeBack(hidden, need, 'clear');
    this.progress += addNotes(need, [NOTE[secrecy], ...(written && !isTrivial(written) ? [unlike(written)] : [])]);
    return undefined;
  }

  keep(mark: string): unknown {
    const { hidden, need, secrecy } = this.lookUp(mark);
    if (secrecy === 'open') return this.takeBack(hidden, need, 'clear');
    this.progress += addNotes(need, [NOTE[secrecy]]);
    return undefined;
  }

  /** A manifest needs the value. It asks for one that it knows to be free text only if the user has consented to that. */
  repeat(mark: string): unknown {
    if (!isWithheld(mark)) return this.keep(mark);
    const { hidden, need } = this.lookUp(mark);
    return this.takeBack(hidden, need, 'clear');
  }

  private lookUp(mark: string): { hidden: Hidden; need: Need; secrecy: Secrecy } {
    const hidden = this.hidden.get(mark) as Hidden;
    const [{ object }, location] = [hidden.spot, locationOf(hidden.spot)];
    return { hidden, need: this.needAt(object, location), secrecy: this.secrecyOf(object, location, hidden.value) };
  }

  private takeBack({ value, zone, spot }: Hidden, need: Need, form: Need['form']): unknown {
    this.progress++;
    if (need.form !== 'clear') need.form = form;
    return this.prune(value, zone, spot, need);
  }

  private secrecyOf(object: AnyObject, location: Location, value: unknown): Secrecy {
    const secrecy = secrecyAt(kindOf(object), location, value);
    return secrecy !== 'open' && isSpeltOut([String(value)], this.publicTextsOf(object)) ? 'open' : secrecy;
  }

  private needAt(object: AnyObject, location: Location): Need {
    const create = (): Need => ({ inner: new Map() });
    return location.reduce(
      (need, step) => getOrCreate(need.inner, String(step), create),
      getOrCreate(this.needs, idOf(object), create),
    );
  }

  private hide(hidden: Hidden, notes: readonly string[] = []): string {
    const mark = markWith([`${NOTE.serial}${this.hidden.size}`, ...notes]);
    this.hidden.set(mark, hidden);
    return mark;
  }

  private prune(value: unknown, zone: Zone, spot: Spot, need: Need | undefined): unknown {
    if (zone === 'structure' || isLeftOut(value)) return value;
    const isThere = typeof value === 'object' ? need : need?.form;
    if (!isThere && isFreeText(zone, value)) return this.hide({ spot, value, zone }, need?.notes);
    const under = (step: string | number, inner: unknown, innerZone: Zone) =>
      this.prune(inner, innerZone, { object: spot.object, parent: spot, step }, need?.inner.get(String(step)));
    if (Array.isArray(value)) return value.map((item, i) => under(i, item, zone));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [key, under(key, inner, zoneUnder(zone, key, inner))]),
    );
  }
}

function locationOf({ parent, step }: Spot): Location {
  return parent && step !== undefined ? [...locationOf(parent), step] : [];
}

/** Gives how many are new. */
function addNotes(need: Need, notes: readonly string[]): number {
  const { notes: known = [] } = need;
  need.notes = [...new Set([...known, ...notes])].sort();
  return need.notes.length - known.length;
}
