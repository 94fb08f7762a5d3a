"""Small classifiers with random weights, which reach Jostle only as exported programs."""

from functools import partial

import timm
import torch
import transformers
from torch import nn
from torch.nn import functional
from torchvision import models

CLASSES = 5


def from_timm(name, **settings):
    return partial(timm.create_model, name, num_classes=CLASSES, **settings)


def from_torchvision(name, **settings):
    return partial(models.get_model, name, num_classes=CLASSES, **settings)


def from_transformers(kind, **settings):
    config = getattr(transformers, f"{kind}Config")(num_labels=CLASSES, **settings)
    return partial(getattr(transformers, f"{kind}ForImageClassification"), config)


class Assorted(nn.Module):
    """It has operators that none of the families uses."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3, padding=1, padding_mode="reflect")
        self.norm = nn.InstanceNorm2d(8, affine=True)
        self.signal = nn.Conv1d(8, 6, 3)
        self.lstm = nn.LSTM(6, 4, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(8, 3)
        self.last = nn.Linear(15, CLASSES)
        self.shift = torch.randint(1, 9, (3, 1, 1))

    def forward(self, image):
        value = 1 - image * (self.shift / 9) + (torch.arange(8) >= 3) * 0.5
        value = functional.interpolate(value, scale_factor=2, mode="bilinear")
        value = functional.interpolate(self.norm(self.conv(value)), scale_factor=1.3)
        value = functional.interpolate(value, size=(12, 10), mode="bicubic")
        first, second = value.split([3, 5], 1)
        value = torch.cat([functional.softplus(second), first.clamp(min=-0.5).square()], 1)
        value = torch.stack(value.unbind(3)[:4], 2).amax(2) + functional.mish(value).sum(3) / 9
        sequence, (state, _) = self.lstm(functional.max_pool1d(self.signal(value), 2).transpose(1, 2))
        ends = [sequence[:, -1], state[-1], self.gru(sequence.permute(1, 0, 2))[1].squeeze(0)]
        return self.last(torch.cat(ends, 1))


class Rearranging(nn.Module):
    """It has what people write by hand: standardising, resizing, picking and masking."""

    def __init__(self):
        super().__init__()
        self.conv = nn.utils.parametrizations.weight_norm(nn.Conv2d(3, 4, 3))
        self.last = nn.utils.weight_norm(nn.Linear(48, CLASSES))
        self.register_buffer("hidden", torch.rand(6, 5) > 0.6)

    def forward(self, image):
        value = (image - image.mean((2, 3), keepdim=True)) / image.std((2, 3), keepdim=True)
        value = functional.interpolate(value[:, [2, 1, 0]], (11, 13), mode="bicubic", antialias=True)
        value = functional.interpolate(self.conv(value), (6, 5), mode="bilinear", antialias=True)
        value = value.clamp(-0.4, float("inf")).flip(1, 3).roll((2, -1), (2, 3)) + value.roll(3)
        value = value.masked_fill(self.hidden, 0.3) + torch.where(~self.hidden, value, value * value)
        value = value + value.masked_fill(self.hidden & (torch.arange(5) != 0), -torch.inf).softmax(3)
        value[:, 1:3, 0] = value[:, :2, 1] * 2
        variance, mean = torch.var_mean(value, 2, correction=0)
        parts = [variance, mean, value[:, :, [0, -1], [1, 3]]]
        return self.last(torch.cat(parts, 2).index_select(1, torch.tensor([3, 0, 0, 2])).flatten(1))


class Attending(nn.Module):
    """It has PyTorch's own transformer layer, and attention under each kind of mask."""

    def __init__(self):
        super().__init__()
        self.encoder = nn.TransformerEncoderLayer(8, 2, 6, batch_first=True)
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)
        self.norm = nn.RMSNorm(8)
        self.last = nn.Linear(8, CLASSES)

    def forward(self, image):
        value = image.reshape(-1, 24, 8)
        future = torch.ones(24, 24, dtype=torch.bool).triu(1)
        value = self.encoder(value, nn.Transformer.generate_square_subsequent_mask(24), is_causal=True)
        value = value + self.attention(value, value, value, attn_mask=future)[0]
        heads = self.norm(value).reshape(-1, 2, 12, 8)
        heads = functional.scaled_dot_product_attention(heads, heads, heads, future[:12, :12].logical_not())
        heads = functional.scaled_dot_product_attention(heads[:, :, :7], heads, heads, is_causal=True)
        return self.last(heads.mean((1, 2)))


class ChannelsLast(nn.Module):
    """Without this, PyTorch 2.10's gradient of some models disagrees with its own finite differences."""

    def __init__(self, make):
        super().__init__()
        self.inner = make()

    def forward(self, image):
        return self.inner(image.contiguous(memory_format=torch.channels_last))


def torchvision_swin(version):
    swin = models.swin_transformer
    parts = {"block": swin.SwinTransformerBlockV2, "downsample_layer": swin.PatchMergingV2}
    sizes = [2, 2], 8, [2, 2], [2, 2], [4, 4]
    return partial(models.SwinTransformer, *sizes, num_classes=CLASSES, **(parts if version == 2 else {}))


def exported_models():
    """Each has its maker and its image size."""
    one = (1, 1, 1, 1)
    swin = {"img_size": 64, "depths": (2, 2), "embed_dim": 12, "num_heads": (2, 2), "window_size": 4}
    vit = {"img_size": 32, "depth": 1}
    encoder = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 12}
    encoder |= {"image_size": 16, "patch_size": 4, "initializer_range": 0.3}
    windows = {"image_size": 32, "patch_size": 2, "embed_dim": 8, "depths": [2, 1], "initializer_range": 0.3}
    windows |= {"num_heads": [2, 2], "window_size": 4}
    stages = {"depths": one, "hidden_sizes": [8, 8, 16, 16], "initializer_range": 0.2}
    return {
        "Assorted operators": (Assorted, 8),
        "Rearranging operators": (Rearranging, 16),
        "Attending operators": (Attending, 8),
        "torchvision Swin": (torchvision_swin(1), 28),
        "torchvision Swin v2": (torchvision_swin(2), 32),
        "torchvision MaxViT": (partial(models.MaxVit, (32, 32), 8, 2, [8, 16], [1, 1], 4, 0.0), 32),
        "torchvision AlexNet": (from_torchvision("alexnet"), 64),
        "torchvision SqueezeNet": (from_torchvision("squeezenet1_1"), 64),
        "torchvision ShuffleNet": (from_torchvision("shufflenet_v2_x0_5"), 64),
        "torchvision RegNet": (from_torchvision("regnet_y_400mf"), 64),
        "torchvision GoogLeNet": (
            from_torchvision("googlenet", aux_logits=False, transform_input=True, init_weights=False),
            64,
        ),
        "timm Swin": (from_timm("swin_tiny_patch4_window7_224", **swin), 64),
        "timm Swin v2": (from_timm("swinv2_tiny_window8_256", **swin), 64),
        "timm BEiT": (from_timm("beit_base_patch16_224", embed_dim=24, **vit), 32),
        "timm EVA-02": (from_timm("eva02_tiny_patch14_224", img_size=28, depth=1), 28),
        "timm CaiT": (from_timm("cait_xxs24_224", **vit), 32),
        "timm XCiT": (partial(ChannelsLast, from_timm("xcit_nano_12_p16_224", **vit)), 32),
        "timm LeViT": (partial(ChannelsLast, from_timm("levit_128s", img_size=64, depth=(1, 1, 1))), 64),
        "timm MLP-Mixer": (from_timm("gmixer_12_224", img_size=32), 32),
        "timm ResMLP": (from_timm("resmlp_12_224", img_size=32), 32),
        "timm ConvNeXt V2": (from_timm("convnextv2_atto", depths=one), 64),
        "timm NFNet": (from_timm("test_nfnet"), 64),
        "timm ECA ResNet": (from_timm("test_resnet"), 64),
        "timm blurred ResNet": (from_timm("resnetblur18", layers=one), 64),
        "timm ResNeSt": (from_timm("resnest14d", channels=(16, 16, 16, 16)), 64),
        "timm GhostNet": (from_timm("ghostnet_050"), 64),
        "timm MobileViT": (from_timm("mobilevit_xxs"), 64),
        "timm PVT v2": (from_timm("pvt_v2_b0", depths=one), 64),
        "timm PoolFormer": (from_timm("poolformer_s12"), 64),
        "timm EdgeNeXt": (from_timm("edgenext_xx_small", depths=(1, 2, 2, 2)), 64),
        "timm EfficientViT": (from_timm("efficientvit_b0"), 64),
        "Transformers Swin": (from_transformers("Swin", **windows), 32),
        "Transformers Swin v2": (from_transformers("Swinv2", **windows), 32),
        "Transformers BEiT": (from_transformers("Beit", use_relative_position_bias=True, **encoder), 16),
        "Transformers DeiT": (from_transformers("DeiT", **encoder), 16),
        "Transformers DINOv2": (from_transformers("Dinov2", **encoder), 24),
        "Transformers CLIP": (from_transformers("CLIP", vision_config=encoder), 16),
        "Transformers SigLIP": (from_transformers("Siglip", vision_config=encoder), 16),
        "Transformers ConvNeXt V2": (from_transformers("ConvNextV2", **stages), 64),
        "Transformers SegFormer": (from_transformers("Segformer", num_attention_heads=one, **stages), 64),
        "Transformers BiT": (
            from_transformers("Bit", depths=[1, 1], hidden_sizes=[32, 32], num_groups=4),
            32,
        ),
    }
