"""Studies with known effects, for the samples, the tests and the benchmarks."""

from liftscope.simulate.customers import campaign
from liftscope.simulate.employees import workforce
from liftscope.simulate.related import Markets, market, markets
from liftscope.simulate.simulated import Simulated
from liftscope.simulate.synthetic import nie_wager
from liftscope.simulate.trials import trial

__all__ = ["Markets", "Simulated", "campaign", "market", "markets", "nie_wager", "trial", "workforce"]
