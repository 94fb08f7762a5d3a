"""Runs Flower's strategies on federation_test's updates, and checks the values that the test expects."""

import argparse
import logging
import os
import sys
from pathlib import Path

import numpy

os.environ["FLWR_TELEMETRY_ENABLED"] = "0"
from flwr.app import Array, ArrayRecord, ConfigRecord, Message, MetricRecord, RecordDict
from flwr.serverapp import strategy as flower
from flwr.supercore.task_identity import TaskIdentity

VALUES = Path(__file__).resolve().parents[1] / "engine/flower_values.inc"
CLIENTS, SIZE, ROUNDS = 7, 6, 4
STRATEGIES = {
    "fedavg": flower.FedAvg,
    "fedprox": lambda: flower.FedProx(proximal_mu=0.01),
    "fedavgm": lambda: flower.FedAvgM(server_momentum=0.9),
    "fedadam": flower.FedAdam,
    "fedyogi": flower.FedYogi,
    "median": flower.FedMedian,
    "trimmed-mean": flower.FedTrimmedAvg,
    "krum": lambda: flower.Krum(num_malicious_nodes=1),
}


class Grid:
    def get_node_ids(self):
        return list(range(1, CLIENTS + 1))


def reply(message, number):
    client = message.metadata.dst_node_id - 1
    index = numpy.arange(SIZE)
    update = 0.1 * (1 + client % 3) * numpy.sin(1 + number + 2.3 * client + 0.7 * index * (client + 1))
    weights = message.content["arrays"]["w"].numpy() + update
    content = {
        "arrays": ArrayRecord({"w": Array(weights)}),
        "metrics": MetricRecord({"num-examples": 5 + 3 * client}),
    }
    return Message(RecordDict(content), reply_to=message)


def final_weights(strategy):
    arrays = ArrayRecord({"w": Array(numpy.cos(numpy.arange(SIZE)))})
    for number in range(1, ROUNDS + 1):
        messages = strategy.configure_train(number, arrays, ConfigRecord(), Grid())
        arrays, _ = strategy.aggregate_train(number, [reply(message, number) for message in messages])
    return arrays["w"].numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="store Flower's values for the C++ test")
    logging.getLogger("flwr").setLevel(logging.ERROR)
    # Messages can only be made within a run.
    TaskIdentity.run_id = TaskIdentity.node_id = TaskIdentity.task_id = 1
    text = "// Flower's weights after four rounds, from tests/peers/check_strategies.py.\n"
    for name, make in STRATEGIES.items():
        text += f'{{"{name}", {{{", ".join(f"{value:.7f}" for value in final_weights(make()))}}}}},\n'
    if parser.parse_args().write:
        VALUES.write_text(text)
    if VALUES.read_text() != text:
        sys.exit(f"Flower now gives other values than {VALUES.name} has:\n{text}")
    print(f"Flower's {len(STRATEGIES)} strategies give the values that federation_test expects.")


if __name__ == "__main__":
    main()
