"""MNIST and Fashion-MNIST show one thing, light on black and centred. Make any picture so."""
