"""Find the page that has taken a lost page's place. `match.successors` is the way in."""
