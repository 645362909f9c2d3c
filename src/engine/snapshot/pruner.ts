import { NotInSnapshot } from '../../cluster/store/omissions.js';
import { getOrCreate, unique } from '../../core/base/collections.js';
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

/**
 * What planning has asked of one place in an object. A map or a list is kept as soon as anything in it is asked for.
 */
interface Demand {
  readonly inner: Map<string, Demand>;
  /** How the snapshot stores the text. Without a form it stays hidden behind a mark, which carries `notes`. */
  form?: 'clear' | 'encrypted';
  notes?: readonly string[];
}

/** A place in an object, linked to its parent. That is cheaper than a full path, which few places ever need. */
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

/**
 * Hides free text behind marks such as `<left out by trueup>`, and reveals for good each text that planning asks for.
 */
export class Pruner {
  /** Counts what has been revealed or noted. If a round of planning leaves it the same, the snapshot is complete. */
  progress = 0;
  private readonly demands = new Map<string, Demand>();
  private readonly hidden = new Map<string, Hidden>();

  constructor(
    private readonly cipher: TextCipher | undefined,
    private readonly publicTextsOf: (object: AnyObject) => readonly string[],
  ) {}

  /** Whether this pruner made the mark. A state that is itself a snapshot has marks of its own. */
  has(mark: string): boolean {
    return this.hidden.has(mark);
  }

  /** The object with its free text hidden, apart from what has been asked for so far. */
  pruned<T extends AnyObject>(object: T): T {
    const [top, demand] = [{ object }, this.demands.get(idOf(object))];
    const result = this.prune(object, zoneOf(object), top, demand) as T;
    // A ConfigMap's uid is hidden too, since one of them is the secret key of trueup's digests.
    const { uid } = object.metadata;
    if (!isKind(object, 'ConfigMap') || !uid || isLeftOut(uid) || demand?.inner.get('metadata')?.inner.has('uid'))
      return result;
    const spot = { object, step: 'uid', parent: { object, step: 'metadata', parent: top } };
    return { ...result, metadata: { ...result.metadata, uid: this.hide({ spot, value: uid, zone: 'structure' }) } };
  }

  /** A pruned object as it is to be stored. */
  encrypted<T extends AnyObject>(object: T): T {
    const under = (demand: Demand | undefined, location: Location): Location[] =>
      demand?.form === 'encrypted'
        ? [location]
        : [...(demand?.inner ?? [])].flatMap(([key, inner]) =>
            under(inner, [...location, Array.isArray(valueAt(object, location)) ? Number(key) : key]),
          );
    return (this.cipher ? under(this.demands.get(idOf(object)), []) : []).reduce(
      (result, location) => updateAt(result, location, (text) => this.cipher?.encrypt(object, location, text)) as T,
      object,
    );
  }

  /** Keeps a place in clear, because the engine itself reads it. */
  open(object: AnyObject, location: Location): void {
    this.demandAt(object, location).form = 'clear';
  }

  /** trueup has written to this place, and the engine needs to know whether that value is still there. */
  openIfWritten(object: AnyObject, location: Location, value: unknown): void {
    const secrecy = this.secrecyOf(object, location, value);
    if (secrecy === 'open') this.open(object, location);
    else addNotes(this.demandAt(object, location), [NOTE[secrecy]]);
  }

  /**
   * Reveals a text that a policy reads. Private text is stored encrypted.
   * @throws NotInSnapshot if the text is private and there is no key
   */
  read(mark: string): unknown {
    const { hidden, demand, secrecy } = this.lookUp(mark);
    if (secrecy !== 'private') return this.takeBack(hidden, demand, 'clear');
    if (this.cipher) return this.takeBack(hidden, demand, 'encrypted');
    this.progress += addNotes(demand, [NOTE.private, NOTE.noKey]);
    throw NotInSnapshot.withoutKey();
  }

  replace(mark: string, written: string | undefined): unknown {
    const { hidden, demand, secrecy } = this.lookUp(mark);
    // If the policy writes the very text that is there, that text goes to Git anyway and need not be hidden.
    if (secrecy === 'open' || textOf(hidden.value) === written) return this.takeBack(hidden, demand, 'clear');
    this.progress += addNotes(demand, [NOTE[secrecy], ...(written && !isTrivial(written) ? [unlike(written)] : [])]);
    return undefined;
  }

  keep(mark: string): unknown {
    const { hidden, demand, secrecy } = this.lookUp(mark);
    if (secrecy === 'open') return this.takeBack(hidden, demand, 'clear');
    this.progress += addNotes(demand, [NOTE[secrecy]]);
    return undefined;
  }

  /**
   * Reveals a text that a manifest repeats. A mark known to be free text is asked for only with the user's `takeOver`.
   */
  repeat(mark: string): unknown {
    if (!isWithheld(mark)) return this.keep(mark);
    const { hidden, demand } = this.lookUp(mark);
    return this.takeBack(hidden, demand, 'clear');
  }

  private lookUp(mark: string): { hidden: Hidden; demand: Demand; secrecy: Secrecy } {
    const hidden = this.hidden.get(mark) as Hidden;
    const [{ object }, location] = [hidden.spot, locationOf(hidden.spot)];
    return { hidden, demand: this.demandAt(object, location), secrecy: this.secrecyOf(object, location, hidden.value) };
  }

  private takeBack({ value, zone, spot }: Hidden, demand: Demand, form: Demand['form']): unknown {
    this.progress++;
    if (demand.form !== 'clear') demand.form = form;
    return this.prune(value, zone, spot, demand);
  }

  private secrecyOf(object: AnyObject, location: Location, value: unknown): Secrecy {
    const secrecy = secrecyAt(kindOf(object), location, value);
    return secrecy !== 'open' && isSpeltOut([String(value)], this.publicTextsOf(object)) ? 'open' : secrecy;
  }

  private demandAt(object: AnyObject, location: Location): Demand {
    const create = (): Demand => ({ inner: new Map() });
    return location.reduce(
      (demand, step) => getOrCreate(demand.inner, String(step), create),
      getOrCreate(this.demands, idOf(object), create),
    );
  }

  private hide(hidden: Hidden, notes: readonly string[] = []): string {
    const mark = markWith([`${NOTE.serial}${this.hidden.size}`, ...notes]);
    this.hidden.set(mark, hidden);
    return mark;
  }

  private prune(value: unknown, zone: Zone, spot: Spot, demand: Demand | undefined): unknown {
    if (zone === 'structure' || isLeftOut(value)) return value;
    const isThere = typeof value === 'object' ? demand : demand?.form;
    if (!isThere && isFreeText(zone, value)) return this.hide({ spot, value, zone }, demand?.notes);
    const under = (step: string | number, inner: unknown, innerZone: Zone) =>
      this.prune(inner, innerZone, { object: spot.object, parent: spot, step }, demand?.inner.get(String(step)));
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

/** Returns how many of the notes are new. */
function addNotes(demand: Demand, notes: readonly string[]): number {
  const { notes: known = [] } = demand;
  demand.notes = unique([...known, ...notes]).sort();
  return demand.notes.length - known.length;
}
