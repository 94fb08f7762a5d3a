"""FedAvg of the published network, as a PyTorch loop or in Flower's simulation. Prints JSON.

The first round warms up and isn't timed. The images stay in memory as tensors, each peer's best case.
"""

import argparse
import functools
import gzip
import json
import os
import time
from pathlib import Path

import onnx
import torch
from torch import nn

CLIENTS = 10


@functools.cache
def read_split(folder, split):
    def payload(name, header):
        raw = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(raw[header:]), dtype=torch.uint8)

    return payload("images-idx3", 16).view(-1, 1, 28, 28) / 255, payload("labels-idx1", 8).long()


@functools.cache
def lenet(path):
    model = nn.Sequential(
        *(
            nn.Conv2d(1, 6, 5),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(6, 16, 5),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
        ),
        *(nn.Linear(256, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )
    stored = {
        tuple(each.dims): onnx.numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer
    }
    for weight in model.parameters():
        weight.data = torch.tensor(stored[tuple(weight.shape)])
    return model.to(memory_format=torch.channels_last)


def train_client(options, state, client):
    model = lenet(options.model)
    model.load_state_dict(state)
    images, labels = (part[client::CLIENTS] for part in read_split(options.data, "train"))
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, weight_decay=1e-5)
    for _ in range(options.epochs):
        for rows in torch.randperm(len(labels)).split(64):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images[rows]), labels[rows]).backward()
            optimizer.step()
    return {name: value.clone().contiguous() for name, value in model.state_dict().items()}


@torch.inference_mode()
def accuracy(options, state):
    model = lenet(options.model)
    images, labels = read_split(options.data, "t10k")
    answers = [torch.func.functional_call(model, state, batch).argmax(1) for batch in images.split(500)]
    return (torch.cat(answers) == labels).float().mean().item()


def loop(options, note):
    state = {name: value.clone() for name, value in lenet(options.model).state_dict().items()}
    for _ in range(options.rounds):
        states = [train_client(options, state, client) for client in range(CLIENTS)]
        state = {name: sum(each[name] for each in states) / CLIENTS for name in state}
        note(accuracy(options, state))


def flower(options, note):
    os.environ.update(
        FLWR_TELEMETRY_ENABLED="0",
        RAY_USAGE_STATS_ENABLED="0",
        FLWR_LOG_LEVEL="ERROR",
        PYTHONPATH=str(Path(__file__).parent),
    )
    from flwr.app import ArrayRecord, Message, MetricRecord, RecordDict
    from flwr.clientapp import ClientApp
    from flwr.serverapp import ServerApp
    from flwr.serverapp.strategy import FedAvg
    from flwr.simulation import run_simulation

    client, server = ClientApp(), ServerApp()

    @client.train()
    def train(message, context):
        # Through the module, so that each of Ray's workers keeps the images between rounds.
        import federated_peer

        torch.set_num_threads(1)
        state = message.content["arrays"].to_torch_state_dict()
        state = federated_peer.train_client(options, state, context.node_config["partition-id"])
        content = {"arrays": ArrayRecord(state), "metrics": MetricRecord({"num-examples": 6000})}
        return Message(RecordDict(content), reply_to=message)

    def evaluate(number, arrays):
        if number > 0:
            note(accuracy(options, arrays.to_torch_state_dict()))

    @server.main()
    def serve(grid, _):
        start = ArrayRecord(
            {name: value.contiguous() for name, value in lenet(options.model).state_dict().items()}
        )
        strategy = FedAvg(fraction_evaluate=0, min_train_nodes=CLIENTS, min_available_nodes=CLIENTS)
        strategy.start(grid, start, options.rounds, evaluate_fn=evaluate)

    resources = {
        "client_resources": {"num_cpus": 1},
        "init_args": {"num_cpus": options.threads, "log_to_driver": False},
    }
    run_simulation(server, client, CLIENTS, backend_config=resources)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["loop", "flower"])
    for name in ("--model", "--data"):
        parser.add_argument(name, type=Path, required=True)
    for name in ("--rounds", "--epochs", "--threads"):
        parser.add_argument(name, type=int, required=True)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    ends = []
    {"loop": loop, "flower": flower}[options.job](
        options, lambda score: ends.append((time.perf_counter(), score))
    )
    samples = (options.rounds - 1) * options.epochs * len(read_split(options.data, "train")[1])
    print(json.dumps({"samples_per_second": samples / (ends[-1][0] - ends[0][0]), "accuracy": ends[-1][1]}))


if __name__ == "__main__":
    main()
