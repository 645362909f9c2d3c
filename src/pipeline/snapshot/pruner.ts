import { getOrCreate } from '../../base/collections.js';
import { isObject } from '../../base/json.js';
import type { Location } from '../../base/json-schema.js';
import { isFreeText, type Zone, zoneOf, zoneUnder } from '../../kube/free-text.js';
import { type AnyObject, idOf, isKind } from '../../kube/identity.js';
import { isLeftOut, uniqueMark } from '../../kube/left-out.js';

/** The places in an object that are known to be needed. */
type Openings = Map<string, Openings>;

/** Puts marks in the place of free text, and takes each back for good once it is asked for. */
export class Pruner {
  /** Grows with every value that is taken back. */
  revealed = 0;
  private readonly openings = new Map<string, Openings>();
  private readonly hidden = new Map<string, () => unknown>();

  pruned<T extends AnyObject>(object: T): T {
    const openings = this.openingsOf(object);
    const result = this.prune(object, zoneOf(object), () => openings, openings) as T;
    // It may be the key of digests.
    const { uid } = object.metadata;
    if (!isKind(object, 'ConfigMap') || !uid || isLeftOut(uid) || openings.get('metadata')?.has('uid')) return result;
    const mark = this.hide(() => {
      this.open(object, ['metadata', 'uid']);
      return uid;
    });
    return { ...result, metadata: { ...result.metadata, uid: mark } };
  }

  /** Undefined for a mark that was in the state already. */
  reveal(mark: string): unknown {
    const take = this.hidden.get(mark);
    if (take) this.revealed++;
    return take?.();
  }

  open(object: AnyObject, location: Location): void {
    location.reduce((node, step) => getOrCreate(node, String(step), () => new Map()), this.openingsOf(object));
  }

  private openingsOf(object: AnyObject): Openings {
    return getOrCreate(this.openings, idOf(object), () => new Map());
  }

  private hide(take: () => unknown): string {
    const mark = uniqueMark();
    this.hidden.set(mark, take);
    return mark;
  }

  /** `open` makes the openings of this very place, and `openings` are those that it has already. */
  private prune(value: unknown, zone: Zone, open: () => Openings, openings: Openings | undefined): unknown {
    if (zone === 'structure' || isLeftOut(value)) return value;
    if (!openings && isFreeText(zone, value)) return this.hide(() => this.prune(value, zone, open, open()));
    const under = (key: string, inner: unknown, innerZone: Zone) =>
      this.prune(inner, innerZone, () => getOrCreate(open(), key, () => new Map()), openings?.get(key));
    if (Array.isArray(value)) return value.map((item, i) => under(String(i), item, zone));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [key, under(key, inner, zoneUnder(zone, key, inner))]),
    );
  }
}
