const MODULUS = 2 ** 31 - 1;
const MULTIPLIER = 48_271;
/** A prime, so that steps of this size reach every entry of a shorter list. */
const STRIDE = 1_000_003;

/**
 * Makes the choices that Kubernetes leaves open, such as which of several nodes a pod gets. Seed 0 makes the likely ones.
 * Each other seed makes others, and the same ones on every run.
 */
export class Chooser {
  /** If no choice was open, every other seed would give the same result. */
  hasChosen = false;
  private state: number;

  constructor(private readonly seed: number) {
    this.state = (((seed + 1) * STRIDE) % (MODULUS - 1)) + 1;
  }

  /** One of the options. The likely one has the highest score. */
  pick<T>(options: readonly T[], scoreOf: (option: T) => number = () => 0): T | undefined {
    if (options.length < 2) return options[0];
    this.hasChosen = true;
    if (this.seed > 0) return options[this.below(options.length)];
    const scores = options.map(scoreOf);
    return options[scores.indexOf(Math.max(...scores))];
  }

  /** The items in an order in which they may arrive, if they are sent at once. */
  order<T>(items: readonly T[]): T[] {
    const rest = [...items];
    this.hasChosen ||= items.length > 1;
    return this.seed === 0 ? rest : items.flatMap(() => rest.splice(this.below(rest.length), 1));
  }

  /** As `Array.some`, in a scattered order. Nodes of one pool or zone are often next to each other in a list. */
  some<T>(items: readonly T[], test: (item: T) => boolean): boolean {
    const { length } = items;
    for (let left = length, i = this.below(length); left > 0; left--, i = (i + STRIDE) % length)
      if (test(items[i] as T)) return true;
    return false;
  }

  private below(limit: number): number {
    this.state = (this.state * MULTIPLIER) % MODULUS;
    return Math.floor((this.state / MODULUS) * limit);
  }
}

const MOST_PLAYS = 200;

/**
 * Plays something through with the likely choices, and again with others. `affordable` is how many plays are worth
 * their time. There are at least two, unless no choice was open.
 */
export function playAll<T>(affordable: number, play: (chooser: Chooser) => T): [T, ...T[]] {
  const likely = new Chooser(0);
  const first = play(likely);
  const plays = likely.hasChosen ? Math.min(MOST_PLAYS, Math.max(2, Math.floor(affordable))) : 1;
  return [first, ...Array.from({ length: plays - 1 }, (_, i) => play(new Chooser(i + 1)))];
}
