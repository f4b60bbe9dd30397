import { seededRandom, type Random } from '@sluice/lab-world';

/** Every choice that a seed makes. */
export class RandomSource {
  private readonly next: Random;

  constructor(seed: number) {
    // Neighbouring seeds would otherwise begin with related draws.
    this.next = seededRandom(Math.floor(seededRandom(seed)() * 2 ** 32));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  /** As likely to be from 10 to 100 as from 100 to 1,000. */
  magnitude(least: number, most: number): number {
    return Math.round(least * (most / least) ** this.next());
  }

  pick<const Item>(items: readonly [Item, ...Item[]]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  weighted<Item>(odds: readonly (readonly [weight: number, item: Item])[]): Item {
    let draw = this.next() * odds.reduce((sum, [weight]) => sum + weight, 0);
    const drawn = odds.find(([weight]) => (draw -= weight) < 0);
    if (!drawn) throw new Error('there is nothing to draw from');
    return drawn[1];
  }

  /** To be spread into an object. */
  sometimes<Fields extends object>(probability: number, fields: Fields): Partial<Fields> {
    return this.chance(probability) ? fields : {};
  }
}
