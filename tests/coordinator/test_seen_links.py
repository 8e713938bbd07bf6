"""The cache of admitted links gives what a plain table of depths would."""

import random

from fyke_coordinator.logic.seen_links import SeenLinks


def test_passing_over_a_menu_hides_no_link():
    for seed in range(30):
        rng, seen, least = random.Random(seed), SeenLinks(), {}
        menu = [f"http://a.example/{number}" for number in range(12)]
        variant, depth = b"", 5
        for _ in range(200):
            if rng.random() < 0.1:
                variant, depth = rng.choice([b"", b"session"]), rng.randint(1, 5)
            # Such as /1 and /10: a link may begin with the menu's last one.
            own = [f"http://a.example/{rng.randrange(300)}" for _ in range(rng.randrange(3))]
            urls = menu[: rng.choice([0, 2, 12, 12, 12])] + own
            expected = [url for url in dict.fromkeys(urls) if least.get((variant, url), 99) > depth]
            least |= {(variant, url): depth for url in expected}
            lines = "\n".join(urls) + rng.choice(["", "\n"] if urls else [""])
            assert seen.nearer(variant, lines, depth) == expected, seed
