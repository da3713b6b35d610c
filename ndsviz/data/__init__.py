"""Where rows come from: generators with their known truth, and the tables that people bring."""
