"""Picture files, their colours and metadata; cutting a frame out of a photo and putting pixels back."""
